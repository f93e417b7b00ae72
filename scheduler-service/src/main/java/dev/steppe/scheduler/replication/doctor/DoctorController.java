package dev.steppe.scheduler.replication.doctor;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.model.Refusal;
import dev.steppe.model.node.Node;
import dev.steppe.model.node.NodeStatus;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.model.protocol.doctor.Finding;
import dev.steppe.scheduler.replication.backup.ScheduledBackups;
import dev.steppe.scheduler.replication.replica.RedundancyMonitor;
import dev.steppe.scheduler.replication.replica.ServerHealthReporter;
import dev.steppe.scheduler.store.journal.VotingGroup;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Runs every check on the leader. */
@RestController
final class DoctorController {
    private static final int MAX_FAULTS_PER_CHECK = 20;

    record Diagnosis(List<Finding> findings) {}

    private final StateReplica replica;
    private final RedundancyMonitor redundancy;
    private final ServerHealthReporter servers;
    private final ScheduledBackups backups;
    private final ServiceTlsContext tls;
    private final AclMode acl;
    private final InstantSource clock;
    /** One run calls every machine, so runs take turns. */
    private final Semaphore turn = new Semaphore(1);

    DoctorController(
            StateReplica replica,
            RedundancyMonitor redundancy,
            ServerHealthReporter servers,
            ScheduledBackups backups,
            ServiceTlsContext tls,
            AclMode acl,
            InstantSource clock) {
        this.replica = replica;
        this.redundancy = redundancy;
        this.servers = servers;
        this.backups = backups;
        this.tls = tls;
        this.acl = acl;
        this.clock = clock;
    }

    /** The one check that is cheap enough for a dashboard, since it is made in the background anyway. */
    @GetMapping("/v1/steppe/redundancy")
    Diagnosis redundancy() {
        return new Diagnosis(ControlPlaneChecks.redundancy(redundancy.latest()).toList());
    }

    @GetMapping("/v1/steppe/doctor")
    Diagnosis diagnose() throws InterruptedException {
        if (!turn.tryAcquire(30, TimeUnit.SECONDS)) {
            throw new Refusal(Refusal.Kind.OVERLOADED, "other checks of the cluster are under way; try again shortly");
        }
        try {
            Collection<Node> nodes = replica.state().nodes().all();
            return new Diagnosis(summarize(Stream.of(
                            ControlPlaneChecks.redundancy(redundancy.measure()),
                            Stream.of(ControlPlaneChecks.backups(backups.status(), clock.instant())),
                            ControlPlaneChecks.security(tls.scheme().equals("https"), acl.on()),
                            NodeChecks.of(nodes),
                            new MachineProbe(tls, clock).check(machines(nodes)).stream())
                    .flatMap(Function.identity())
                    .toList()));
        } finally {
            turn.release();
        }
    }

    /** Those that are known to be down have findings already. */
    private List<MachineProbe.Target> machines(Collection<Node> nodes) {
        return Stream.concat(
                        servers.report().servers().stream()
                                .filter(VotingGroup.Voter::healthy)
                                .map(it -> new MachineProbe.Target(
                                        "scheduler " + it.address(), ServiceRole.SCHEDULER, it.address())),
                        nodes.stream()
                                .filter(it -> it.status() == NodeStatus.READY
                                        && !it.httpAddr().isEmpty())
                                .map(it ->
                                        new MachineProbe.Target(NodeChecks.name(it), ServiceRole.AGENT, it.httpAddr())))
                .toList();
    }

    /** Keeps the answer short however large the fleet is: for each check its worst faults, or else a sample of what passed. */
    static List<Finding> summarize(List<Finding> findings) {
        List<Finding> shown = new ArrayList<>();
        findings.stream()
                .collect(Collectors.groupingBy(Finding::check, LinkedHashMap::new, Collectors.toList()))
                .forEach((check, all) -> {
                    List<Finding> faults = all.stream()
                            .filter(it -> !it.isOk())
                            .sorted(Comparator.comparing(Finding::severity).reversed())
                            .toList();
                    shown.addAll(faults.stream().limit(MAX_FAULTS_PER_CHECK).toList());
                    if (faults.size() > MAX_FAULTS_PER_CHECK) {
                        Finding next = faults.get(MAX_FAULTS_PER_CHECK);
                        shown.add(new Finding(
                                check,
                                next.severity(),
                                (faults.size() - MAX_FAULTS_PER_CHECK) + " more findings of this kind",
                                next.fix()));
                    } else if (check.equals(ControlPlaneChecks.REDUNDANCY)) {
                        shown.addAll(all.stream().filter(Finding::isOk).toList());
                    } else if (faults.isEmpty()) {
                        String sample = all.getLast().summary();
                        shown.add(Finding.ok(
                                check,
                                all.size() == 1
                                        ? sample
                                        : "all %d pass; for example, %s".formatted(all.size(), sample)));
                    }
                });
        return shown;
    }
}
