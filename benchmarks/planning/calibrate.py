"""Fit, on validation, the weights of a plan's score and of the confidence in it."""

import contextlib
import functools
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

from benchmarks.planning.judging import has_right_steps, verdict
from benchmarks.planning.labelled import BUILTIN, read_split
from workflowbench.planning.library import Library, ScoredRequest
from workflowbench.planning.matcher import Calibration
from workflowbench.planning.proposal import propose
from workflowbench.planning.request import PlanRequest, RequestDeclinedError, parse_request
from workflowbench.planning.search import PlanSearch, search_of
from workflowbench.tools.catalog import Catalog
from workflowbench.workflows.generator import UNSEEN_DOMAINS
from workflowbench.workflows.source import TaskSource, load_tasks

FIRST_WEIGHTS = {"cover": 1, "sure_cover": 1, "unasked_steps": -0.7, "placed_values": 0.5}
FIRST_WEIGHTS |= {"new_covers": 1} | dict.fromkeys(["goals", "parts", "domains", "idle_given"], -2)
DECLINED = 0.93  # of the impossible requests, on the built-in catalog and on the others


def validation_requests(matcher):
    """Each labelled request, and the same as the matcher reads it.

    Every second request on an invented catalog meets its tools among the built-in ones, as those
    of a domain that the matcher has not seen would.
    """
    library, found = functools.cache(lambda catalog: Library(catalog, matcher)), []
    for requests in read_split("validation").values():
        catalog = requests[0].catalog
        mixed = catalog if catalog is BUILTIN else among_builtin(catalog)
        for at, each in enumerate(requests):
            each = replace(each, catalog=mixed) if at % 2 and each.is_doable else each
            own = library(each.catalog)
            with contextlib.suppress(RequestDeclinedError):  # whatever the calibration
                found.append((each, ScoredRequest(own, parse_request(each.text, own))))
    return found


def among_builtin(catalog):
    """With the seen domains that share no artifact's name with it."""
    names = {name for tool in catalog for name in (tool.gives, *tool.needs)}
    left_out = {t.domain for t in BUILTIN if names & {t.gives, *t.needs}} | {*UNSEEN_DOMAINS}
    others = [tool for tool in BUILTIN if tool.domain not in left_out]
    return Catalog([*catalog, *others], {**BUILTIN.artifacts, **catalog.artifacts})


def fit_plan_weights(cases):
    """Maximise the likelihood of a right plan among those weighed. A case has its own judge."""
    tables = []
    for scored, is_right in cases:
        readings = PlanSearch(scored).readings
        right = np.array(
            [is_right([scored.library.tools[row] for row in r.rows]) for r in readings]
        )
        if right.any():
            tables.append((np.array([list(r.features.values()) for r in readings], float), right))
            names = list(readings[0].features)

    def loss(weights):
        total, gradient = weights @ weights / 2, weights.copy()
        for features, right in tables:
            for sign, own in ((1, features), (-1, features[right])):
                scores = own @ weights
                whole = logsumexp(scores)
                total += sign * whole
                gradient += sign * np.exp(scores - whole) @ own
        return total, gradient

    found = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", tol=1e-5).x
    return dict(zip(names, found.round(3).tolist(), strict=True))


def outcomes(requests):
    """For each request, the evidence for its best plan, and the verdict on it."""
    rows = []
    for labelled, scored in requests:
        search = search_of(scored)
        if not search.readings:  # all that fits needs a tool that is ruled out
            rows.append({"verdict": "wrong", "doable": labelled.is_doable})
            continue
        tools = [scored.library.tools[row] for row in search.readings[0].rows]
        judged = verdict(labelled, propose(scored, tools, min_confidence=0))
        facts = {"verdict": judged, "doable": labelled.is_doable}
        rows.append(search.evidence(search.readings[0]) | facts)
    return pd.DataFrame(rows).fillna(0)


def calibrate(matcher, seed, requests):
    """Set the matcher's calibration, and return it."""
    library = Library(BUILTIN, matcher)
    cases = [(s, functools.partial(has_right_steps, r)) for r, s in requests if r.is_doable]
    cases += [
        (
            ScoredRequest(library, PlanRequest.of(task)),
            lambda tools, task=task: {tool.capability for tool in tools} == set(task.stages),
        )
        for task in load_tasks(TaskSource("validation"))[::4]
    ]
    found = {"plan_weights": FIRST_WEIGHTS, "confidence_weights": {}, "min_confidence": 0}
    matcher.calibration = Calibration(seed=seed, **found)
    found["plan_weights"] = fit_plan_weights(cases)
    matcher.calibration = Calibration(seed=seed, **found)
    table = outcomes(requests)
    evidence = table.drop(columns=["verdict", "doable"]).astype(float)
    model = LogisticRegression(C=0.3, fit_intercept=False, max_iter=2000)
    model.fit(evidence, table["verdict"] != "wrong")
    found["confidence_weights"] = dict(zip(evidence, model.coef_[0].round(4).tolist(), strict=True))
    table["confidence"] = model.predict_proba(evidence)[:, 1]
    impossible = table.query("not doable")["confidence"]
    is_builtin = pd.Series([labelled.catalog is BUILTIN for labelled, _ in requests])
    found["min_confidence"] = round(impossible.groupby(is_builtin).quantile(DECLINED).max(), 2)
    matcher.calibration = Calibration(seed=seed, **found)
    return table
