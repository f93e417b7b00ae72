package dev.steppe.scheduler.workload.config;

import dev.steppe.model.Problems;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.schema.config.SchedulerConfig;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Imports the scheduler's configuration, but for the two switches that halt a cluster, as a team may have halted the old one. */
@Component
record SchedulerConfigImporter() implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.SCHEDULER_CONFIG;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        return Optional.of(state.schedulerConfig()
                .current()
                .withRejectJobRegistration(false)
                .withPauseEvalBroker(false));
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        SchedulerConfig wanted = object.read(SchedulerConfig.class, problems);
        return tx -> {
            SchedulerConfig current = tx.schedulerConfig().current();
            return tx.put(wanted.withRejectJobRegistration(current.rejectJobRegistration())
                    .withPauseEvalBroker(current.pauseEvalBroker()));
        };
    }

    @Override
    public boolean isBuiltIn(StateTableReadAccess state, ImportedObject object) {
        return state.schedulerConfig().rows().all().isEmpty();
    }
}
