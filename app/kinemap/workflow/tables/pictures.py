"""What the pictures of a projected table show, on screen and in files."""

from dataclasses import replace

from kinemap.drawing.scatter.cloud import Cloud
from kinemap.drawing.scatter.scatter_picture import Scatter
from kinemap.drawing.scatter.weights import Weights
from kinemap.imaging.mappings.base import Legend
from kinemap.learning.projection.deterministic import METHODS
from kinemap.learning.projection.knn import NEIGHBOURS
from kinemap.workflow.tables.colours import RowColours
from kinemap.workflow.tables.projecting import ProjectedTable


def table_scatter(projected: ProjectedTable, colours: RowColours) -> Scatter:
    """The points' keys are their places among the placed rows, with the test rows last."""
    cloud = Cloud.of(projected.points, colours.rows)
    if projected.test is None or colours.test is None:
        return Scatter((cloud,))
    unseen = Cloud.of(projected.test.points[projected.method], colours.test)
    return Scatter((cloud, replace(unseen, keys=unseen.keys + len(cloud), hollow=True)))


def table_legend(projected: ProjectedTable, colours: RowColours) -> Legend:
    method, test = projected.method, projected.test
    rule = f"{METHODS[method]} of {len(projected.projector.chosen):,} features."
    if (accuracy := projected.placed.accuracy[method]) is not None:
        rule += f" {NEIGHBOURS}-NN accuracy {accuracy}, {projected.accuracy_rule}."
    if projected.discovery is not None:
        rule += " The features were chosen on the dots, which therefore look better apart."
    if test is not None:
        rule += f" Rings are the {len(test.rows):,} test rows"
        rule += "." if test.accuracy[method] is None else f", right in {test.accuracy[method]}."
    return replace(colours.legend, rule=rule)


def table_weights(projected: ProjectedTable) -> Weights:
    projector = projected.projector
    across = "m/z" if projector.named else "feature number"
    axes = projector.projection.axes[:3]
    return Weights(axes, projector.chosen_names, projected.spectrum_axis, across)
