package dev.steppe.scheduler.store.state;

import dev.steppe.model.Problems;
import dev.steppe.model.job.Sidecar;
import dev.steppe.scheduler.store.schema.discovery.MeshTables;
import dev.steppe.scheduler.store.schema.job.StoredJob;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Says which namespaces hold each name in the mesh. A name is held while a job declares it. A claimed name is also held
 * while an intention names it, since whoever took it next would get what that intention allows.
 */
public final class MeshNameOwners {
    private final Map<String, Set<String>> namespaces = new HashMap<>();

    public MeshNameOwners(StateTableReadAccess state) {
        for (StoredJob stored : state.jobs().all()) {
            state.jobs()
                    .specsOf(stored)
                    .flatMap(job -> job.taskGroups().stream())
                    .flatMap(Sidecar::servicesOf)
                    .forEach(name -> add(name, stored.key().namespace()));
        }
        state.rows(MeshTables.INTENTIONS).all().stream()
                .flatMap(intention -> Stream.of(intention.source(), intention.destination()))
                .flatMap(name -> state.rows(MeshTables.SERVICES).find(name).stream())
                .forEach(claim -> add(claim.name(), claim.namespace()));
    }

    public boolean holds(String namespace, String name) {
        return namespaces.getOrDefault(name, Set.of()).contains(namespace);
    }

    public boolean isHeld(String name) {
        return namespaces.containsKey(name);
    }

    /** It does not say which namespace, since the caller may have no right to know of it. */
    public static String refusalOf(String name) {
        return "the service " + Problems.quote(name) + " belongs to another namespace in the mesh; choose another name,"
                + " or purge the jobs that have it and delete the intentions that name it";
    }

    private void add(String name, String namespace) {
        namespaces.computeIfAbsent(name, _ -> new HashSet<>()).add(namespace);
    }
}
