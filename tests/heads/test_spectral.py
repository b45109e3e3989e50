import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.linalg import eigh, subspace_angles
from sklearn.cluster import SpectralClustering
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from trustnet.features.table import FeatureTable
from trustnet.heads import neighbours
from trustnet.heads.neighbours import NeighbourIndex, affinity_graph
from trustnet.heads.scaling import Scaler
from trustnet.heads.spectral.head import SpectralHead
from trustnet.heads.spectral.partition import spectral_embedding


def table_of(points):
    scalars = {f"x{index}": column for index, column in enumerate(np.asarray(points, float).T + 50)}
    return FeatureTable(len(points), scalars, descriptions={name: name for name in scalars})


def cluster(points, labels=None, **settings):
    head = SpectralHead(**settings)
    return head, head.fit_assign(table_of(points), pl.Series(labels or [None] * len(points), dtype=pl.String))


@pytest.mark.parametrize(
    ("points", "clusters"),
    [
        (make_blobs(400, 5, centers=3, cluster_std=4, random_state=1)[0], 3),
        (make_blobs(150, 3, centers=4, cluster_std=3, random_state=2)[0], 4),
        (make_moons(500, noise=0.1, random_state=0)[0], 2),
    ],
)
def test_clusters_agree_with_scikit_learn(points, clusters):
    scaled = Scaler.fit(points + 50).transform(points + 50)
    reference = SpectralClustering(clusters, affinity="nearest_neighbors", random_state=0).fit_predict(scaled)
    assert adjusted_rand_score(reference, cluster(points, clusters=clusters)[1]) > 0.98


def test_eigenvectors_of_a_disconnected_graph_against_a_dense_solver():
    piece = np.repeat([0, 1], 150)
    points = (np.random.default_rng(0).random((300, 2)) * [4, 1] + 100 * piece[:, None]).astype(np.float32)
    graph = affinity_graph(*NeighbourIndex(points).search(points, 10), "neighbours")
    reference = eigh(graph.toarray(), np.diag(graph.sum(1)))[1][:, -4:]
    assert subspace_angles(spectral_embedding(graph, piece, 4), reference).max() < 0.01


@pytest.mark.parametrize("affinity", ["neighbours", "gaussian"])
@pytest.mark.parametrize("exact_up_to", [10**6, 100])
def test_clusters_are_found_and_new_accounts_join_them(monkeypatch, affinity, exact_up_to):
    monkeypatch.setattr(neighbours, "_EXACT_UP_TO", exact_up_to)
    points, truth = make_blobs(900, 6, centers=3, cluster_std=2.5, random_state=0)
    head, found = cluster(points[:700], affinity=affinity)
    np.testing.assert_array_equal(head.assign(table_of(points[:700])), found)
    assert adjusted_rand_score(truth, np.concatenate([found, head.assign(table_of(points[700:]))])) > 0.95


def test_many_copies_of_a_row_do_not_take_a_cluster():
    points, truth = make_blobs(300, 4, centers=3, cluster_std=1.5, random_state=0)
    copied = np.r_[np.arange(300), np.repeat(np.arange(6), 40)]
    assert adjusted_rand_score(truth[copied], cluster(points[copied])[1]) > 0.98


def test_more_components_than_clusters_merge_by_distance():
    centres = [[0, 0], [0, 2], [20, 20], [20, 22], [-20, 20], [-20, 22]]
    points, truth = make_blobs(240, centers=centres, cluster_std=0.05, random_state=0)
    assert adjusted_rand_score(truth // 2, cluster(points)[1]) == 1


def test_a_tiny_component_joins_its_nearest_cluster():
    points, truth = make_moons(2000, noise=0.1, random_state=0)
    tiny = np.random.default_rng(0).normal([-3, 1], 0.01, (12, 2))
    found = cluster(np.vstack([points, tiny]), clusters=2)[1]
    assert adjusted_rand_score(np.r_[truth, [0] * 12], found) > 0.95


def test_fewer_accounts_than_neighbours():
    assert adjusted_rand_score([0, 0, 1, 1, 2, 2], cluster([[0], [1], [10], [11], [20], [21]])[1]) == 1


@given(arrays(int, st.tuples(st.integers(1, 30), st.just(2)), elements=st.integers(0, 4)), st.integers(1, 4))
def test_any_rows_cluster_the_same_in_any_order(points, clusters):
    head, found = cluster(points, clusters=clusters)
    np.testing.assert_array_equal(cluster(points[::-1], clusters=clusters)[1][::-1], found)
    assert sorted(set(found)) == list(range(len(head.summaries)))
    assert len({summary.name for summary in head.summaries}) == len(head.summaries) <= clusters


def test_clusters_are_named_by_labels_or_else_by_behaviour():
    points, truth = make_blobs([60, 40], centers=[[0, 0], [0, 20]], random_state=0)
    small = cluster(points, clusters=2)[0].summaries[1]
    assert (small.accounts, small.name.split(",")[0]) == (40, "high x1")
    head, _ = cluster(points, np.where(truth, "lottery", "genuine").tolist(), clusters=2)
    assert [summary.name for summary in head.summaries] == ["genuine", "lottery"]
    assert head.predict(table_of([[0, 20]])).fake_probability == pytest.approx([(40 + 2 * 0.4) / 42])
