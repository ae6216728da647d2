"""The functions of `import kinemap`. Each command calls the one of its name.

A command's options are one typed dictionary in `command_options`. It types the function's keywords,
checks their values and documents them, and `cli.arguments` makes the command's parser from it.
"""
