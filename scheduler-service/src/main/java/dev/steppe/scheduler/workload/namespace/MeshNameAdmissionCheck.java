package dev.steppe.scheduler.workload.namespace;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.model.Problems;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Sidecar;
import dev.steppe.scheduler.store.schema.discovery.MeshTables;
import dev.steppe.scheduler.store.state.MeshNameOwners;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.workload.job.JobAdmissionCheck;
import java.util.List;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/** With ACLs on, a job cannot take the name of a service in the mesh from another namespace. */
@Component
@Order(35)
record MeshNameAdmissionCheck(AclMode acl) implements JobAdmissionCheck {
    @Override
    public void check(StateTableReadAccess state, Job job, Problems problems) {
        List<String> unclaimed = job.taskGroups().stream()
                .flatMap(Sidecar::servicesOf)
                .filter(name -> state.rows(MeshTables.SERVICES)
                        .find(name)
                        .filter(claim -> claim.namespace().equals(job.namespace()))
                        .isEmpty())
                .toList();
        if (acl.on() && !unclaimed.isEmpty()) {
            MeshNameOwners owners = new MeshNameOwners(state);
            unclaimed.stream()
                    .filter(name -> owners.isHeld(name) && !owners.holds(job.namespace(), name))
                    .forEach(name -> problems.error(MeshNameOwners.refusalOf(name)));
        }
    }
}
