"""A cut-over goes on through a change of Steppe's leader."""

from cluster import Peer, until
from leader_loss import LeaderLossTest
from moves import Move, assert_every_turn_ran_once, ticking


class CutOverThroughLeaderLoss(LeaderLossTest):
    def test_a_periodic_job_loses_no_launch_if_the_leader_dies_while_neither_cluster_has_it(self) -> None:
        nomad = self.enterContext(Peer())
        move, log = Move(nomad, self.cluster), nomad.home / "log"
        move.start_on_nomad(ticking(self.job_id, log, 2), running=0)
        move.copy(self.job_id)
        self.cluster.avoid_leader()

        command = move.spawn("cut-over", self.job_id)
        until(lambda: nomad.get(self.job_path)["Stop"], "the stop on Nomad", 120, every=0.02)
        self.cluster.fail_over()

        self.assertIn("has moved to Steppe", move.finish(command))
        assert_every_turn_ran_once(move, self.job_id, log, 2, holder=self.cluster)
