; The Windows installer. windows.py defines the constants.
;
;   setup.exe                for this user, with no administrator rights
;   setup.exe /S             the same, silently
;   setup.exe /S /AllUsers   for all users, from an administrator's prompt
;   /D=C:\Some folder        last and without quotes: where to install

Target ${TARGET}
Name "Kinemap"
OutFile "${OUT}"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor lzma
BrandingText "Kinemap ${VERSION}"

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!ifdef SIGN
  !finalize '${SIGN} "%1"' = 0
  !uninstfinalize '${SIGN} "%1"' = 0
!endif

!define WINDOW "$INSTDIR\kinemap-window.exe"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Kinemap"
!define FOLDER_KEY "Software\Classes\Directory\shell\Kinemap"
!define WORKSPACE_KEY "Software\Classes\Kinemap.Workspace"

VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "Kinemap"
VIAddVersionKey FileDescription "Kinemap installer"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "The Kinemap project"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_DIRECTORYPAGE_TEXT_TOP "Kinemap explores contrast-enhanced MRI by its curve types.$\n$\n\
  For research use only. Not a medical device."
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

Var Scope

!macro Refuse STATUS TEXT
  MessageBox MB_ICONSTOP "${TEXT}" /SD IDOK
  SetErrorLevel ${STATUS}
  Quit
!macroend

!macro UseScope
  SetRegView 64
  ${If} $Scope == "all"
    UserInfo::GetAccountType
    Pop $0
    ${If} $0 != "Admin"
      !insertmacro Refuse 5 "For all users, run this as an administrator."
    ${EndIf}
    SetShellVarContext all
  ${EndIf}
!macroend

; Windows lets nobody write to a program that is running.
!macro RefuseIfRunning PROGRAM
  ${If} ${FileExists} "${PROGRAM}"
    ClearErrors
    FileOpen $0 "${PROGRAM}" a
    ${If} ${Errors}
      !insertmacro Refuse 32 "Kinemap is running, or its folder is read-only. Close it and retry."
    ${EndIf}
    FileClose $0
  ${EndIf}
!macroend

; By name, so that whatever else the user keeps in the folder stays.
!macro RemoveProgram
  !insertmacro RefuseIfRunning "${WINDOW}"
  !insertmacro RefuseIfRunning "$INSTDIR\kinemap.exe"
  RMDir /r "$INSTDIR\${RUNTIME}"
  Delete "${WINDOW}"
  Delete "$INSTDIR\kinemap.exe"
  Delete "$INSTDIR\third-party-notices.txt"
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
    !insertmacro Refuse 1150 "Kinemap needs 64-bit Windows 10 or later."
  ${EndIf}
  ${GetParameters} $0
  ClearErrors
  ${GetOptions} $0 "/AllUsers" $1
  ${IfNot} ${Errors}
    StrCpy $Scope "all"
  ${EndIf}
  !insertmacro UseScope
  ${If} $INSTDIR == ""
    ReadRegStr $INSTDIR SHCTX "${UNINSTALL_KEY}" InstallLocation
  ${EndIf}
  ${If} $INSTDIR != ""
  ${ElseIf} $Scope == "all"
    StrCpy $INSTDIR "$PROGRAMFILES64\Kinemap"
  ${Else}
    StrCpy $INSTDIR "$LOCALAPPDATA\Programs\Kinemap"
  ${EndIf}
FunctionEnd

Section
  !insertmacro RemoveProgram
  ClearErrors
  SetOutPath "$INSTDIR"
  File /r "${BUNDLE}/*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  ${If} ${Errors}
    !insertmacro Refuse 2 "Kinemap could not be written to $INSTDIR."
  ${EndIf}

  ; The shortcuts start here. It is kept as a variable, as they may be for all users.
  StrCpy $OUTDIR "%USERPROFILE%"
  CreateShortcut "$SMPROGRAMS\Kinemap.lnk" "${WINDOW}"
  CreateShortcut "$SMPROGRAMS\Kinemap command prompt.lnk" "$SYSDIR\cmd.exe" \
    '/k set "PATH=$INSTDIR;%PATH%"'

  WriteRegStr SHCTX "${FOLDER_KEY}" "" "Open with Kinemap"
  WriteRegStr SHCTX "${FOLDER_KEY}" Icon "${WINDOW}"
  WriteRegStr SHCTX "${FOLDER_KEY}\command" "" '"${WINDOW}" "%1"'
  WriteRegStr SHCTX "Software\Classes\.kinemap" "" "Kinemap.Workspace"
  WriteRegStr SHCTX "${WORKSPACE_KEY}" "" "Kinemap workspace"
  WriteRegStr SHCTX "${WORKSPACE_KEY}\shell\open\command" "" '"${WINDOW}" "%1"'

  WriteRegStr SHCTX "${UNINSTALL_KEY}" DisplayName "Kinemap"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" DisplayIcon "${WINDOW}"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr SHCTX "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" EstimatedSize ${SIZE_KB}
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" NoRepair 1
SectionEnd

Function un.onInit
  SetRegView 64
  ReadRegStr $0 HKLM "${UNINSTALL_KEY}" InstallLocation
  ${If} $0 == $INSTDIR
    StrCpy $Scope "all"
  ${EndIf}
  !insertmacro UseScope
FunctionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  ; A later installation elsewhere has taken the shortcuts and keys over.
  ReadRegStr $0 SHCTX "${UNINSTALL_KEY}" InstallLocation
  ${If} $0 == $INSTDIR
    Delete "$SMPROGRAMS\Kinemap.lnk"
    Delete "$SMPROGRAMS\Kinemap command prompt.lnk"
    DeleteRegKey SHCTX "${FOLDER_KEY}"
    DeleteRegKey SHCTX "${WORKSPACE_KEY}"
    DeleteRegKey SHCTX "Software\Classes\.kinemap"
    DeleteRegKey SHCTX "${UNINSTALL_KEY}"
  ${EndIf}
SectionEnd
