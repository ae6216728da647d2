"""How well projections part known classes, judged by scikit-learn. Tests and the manual use it."""

from itertools import combinations, product

import numpy as np
from scipy.spatial import procrustes
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler, scale

from kinemap import DeterministicProjection
from kinemap.learning.feature_selection.genetic import search_features
from kinemap.progress import finish
from tests.samples import sample

SEEDS = range(20)
OTHER_TABLES = ("iris", "breast_cancer", "digits")


def standardised(name):
    """One of scikit-learn's tables, and its classes. Its wine is the paper's."""
    rows, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
    return scale(rows), classes


def cube(seed):
    """Eight clusters at the corners of a unit cube, turned at random in 50 noisy dimensions."""
    random = np.random.default_rng(seed)
    classes = np.repeat(np.arange(8), 40)
    corners = np.array(list(product((0, 1), repeat=3)))
    turn = np.linalg.qr(random.standard_normal((50, 3)))[0].T
    return corners[classes] @ turn + random.normal(0, 0.03, (len(classes), 50)), classes


def arcene():
    """The training rows and classes, then the validation ones, scaled as the training rows."""
    rows, classes, unseen, truth = (
        np.loadtxt(sample("arcene") / f"arcene_{part}.{kind}", np.float32)
        for part in ("train", "valid")
        for kind in ("data", "labels")
    )
    scaler = StandardScaler().fit(rows)
    return scaler.transform(rows), (classes > 0) * 1, scaler.transform(unseen), (truth > 0) * 1


def picture(rows, seed, **options):
    return DeterministicProjection(random_state=seed, **options).fit_transform(rows)


def left_out_percent(points, classes):
    # Centroid mapping stacks rows on one point, where the order of the table would break ties.
    order = np.random.default_rng(0).permutation(len(points))
    points, classes = points[order], classes[order]
    return 100 * np.mean(KNeighborsClassifier(5).fit(points, classes).predict(None) == classes)


def percents(rows, classes, seeds=SEEDS, **options):
    return np.array([left_out_percent(picture(rows, seed, **options), classes) for seed in seeds])


def seen_and_unseen_percent(rows, classes, unseen, truth, seed):
    projection = DeterministicProjection(random_state=seed).fit(rows)
    points = projection.transform(rows)
    blind = KNeighborsClassifier(5).fit(points, classes).score(projection.transform(unseen), truth)
    return left_out_percent(points, classes), 100 * blind


def wine_halves_percent(seed):
    rows, classes = datasets.load_wine(return_X_y=True)
    rows, unseen, classes, truth = train_test_split(
        rows, classes, test_size=0.5, stratify=classes, random_state=seed
    )
    scaler = StandardScaler().fit(rows)
    rows, unseen = scaler.transform(rows), scaler.transform(unseen)
    return seen_and_unseen_percent(rows, classes, unseen, truth, seed)


def validation_percent(split, count, seed):
    """On the unseen rows, with `count` features discovered on the others; None keeps them all."""
    rows, classes, unseen, truth = split
    kept = slice(None)
    if count is not None:
        kept = finish(search_features(rows, classes, np.arange(len(rows)), count, seed))
    return seen_and_unseen_percent(rows[:, kept], classes, unseen[:, kept], truth, seed)[1]


def agreement_percent(pictures):
    """The share of variance that two pictures have in common, as they lie and at their best fit."""
    unit = [(p - p.mean(axis=0)) / np.linalg.norm(p - p.mean(axis=0)) for p in pictures]
    pairs = list(combinations(unit, 2))
    as_drawn = np.mean([max(0, np.sum(one * other)) ** 2 for one, other in pairs])
    return 100 * as_drawn, 100 * np.mean([1 - procrustes(*pair)[2] for pair in pairs])
