package dev.steppe.scheduler.insight.explain;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.mesh.Intention;
import dev.steppe.model.mesh.RefusedConnection;
import dev.steppe.scheduler.insight.explain.report.JobProblem;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.discovery.MeshTables;
import dev.steppe.scheduler.store.state.ClusterState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the connections to and from a job's services that intentions refuse. What has since been allowed is left out. */
record RefusedConnectionFinder(ClusterState state, Instant now, boolean allowsByDefault) {
    private static final Duration RECENT = Duration.ofHours(1);

    /** The job's own calls: its upstreams, and the virtual names that it was seen to try. */
    List<JobProblem> outbound(Job job, List<Allocation> members) {
        List<JobProblem> found = new ArrayList<>();
        for (TaskGroup group : job.taskGroups()) {
            for (Sidecar sidecar : Sidecar.allOf(group)) {
                Stream.concat(
                                sidecar.proxy().upstreams().stream()
                                        .map(it -> new RefusedConnection(sidecar.service(), it.destination())),
                                seenBy(group, sidecar, members)
                                        .filter(it -> it.source().equals(sidecar.service())))
                        .distinct()
                        .flatMap(connection -> problemOf(connection, group).stream())
                        .forEach(found::add);
            }
        }
        return found;
    }

    /** The callers that the job's sidecars turned away, which is no fault of the job's. */
    List<JobProblem> inbound(Job job, List<Allocation> members) {
        return job.taskGroups().stream()
                .flatMap(group -> Sidecar.allOf(group).stream()
                        .flatMap(sidecar -> seenBy(group, sidecar, members)
                                .filter(it -> !it.source().equals(sidecar.service())))
                        .distinct()
                        .flatMap(connection -> problemOf(connection, group).stream()))
                .toList();
    }

    private Stream<RefusedConnection> seenBy(TaskGroup group, Sidecar sidecar, List<Allocation> members) {
        return members.stream()
                .filter(allocation -> allocation.live() && allocation.group().equals(group.name()))
                .flatMap(allocation ->
                        Stream.ofNullable(allocation.report().taskStates().get(sidecar.task())))
                .flatMap(task -> task.events().stream())
                .filter(event -> event.time().isAfter(now.minus(RECENT)))
                .flatMap(event -> RefusedConnection.in(event).stream());
    }

    private Optional<JobProblem> problemOf(RefusedConnection connection, TaskGroup group) {
        Optional<Intention> deciding = Intention.deciding(
                connection.source(), connection.destination(), state.rows(MeshTables.INTENTIONS)::get);
        if (deciding.map(it -> it.action() == Intention.Action.ALLOW).orElse(allowsByDefault)) {
            return Optional.empty();
        }
        String text =
                "Connections from %s to %s are refused, because %s. To allow them, run: steppe intention create %s%s %s"
                        .formatted(
                                Problems.quote(connection.source()),
                                Problems.quote(connection.destination()),
                                deciding.isPresent() ? "an intention denies them" : "no intention allows them",
                                deciding.isPresent() ? "-replace " : "",
                                connection.source(),
                                connection.destination());
        return Optional.of(
                JobProblem.of(JobProblem.ProblemKind.REFUSED_CONNECTION, text).withGroup(group.name()));
    }
}
