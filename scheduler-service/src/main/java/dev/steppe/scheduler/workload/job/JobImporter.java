package dev.steppe.scheduler.workload.job;

import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.job.IndexCheck;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.JobKey;
import dev.steppe.model.protocol.migration.ImportKey;
import dev.steppe.model.protocol.migration.ImportKind;
import dev.steppe.model.protocol.migration.ImportedObject;
import dev.steppe.scheduler.api.ApiRequest;
import dev.steppe.scheduler.api.ObjectImporter;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import dev.steppe.scheduler.store.writer.Command;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Imports a job, always stopped. Starting and stopping its copy here does not count as changing it. */
@Component
record JobImporter(SubmittedJobParserAndValidator validator) implements ObjectImporter {

    @Override
    public ImportKind kind() {
        return ImportKind.JOB;
    }

    @Override
    public Optional<?> find(StateTableReadAccess state, ImportedObject object) {
        return state.jobs()
                .find(new JobKey(object.key().namespace(), object.name()))
                .map(Job::spec);
    }

    @Override
    public Command<?> prepare(ImportedObject object, ApiRequest request, Problems problems) {
        JobWriteController.Registration body = object.read(JobWriteController.Registration.class, problems);
        Job job = validator.readForEveryRegion(body.job(), request, problems).withStop(true);
        problems.require(ImportKey.of(job.key()).equals(object.key()), "ID", "does not match the object's key");
        problems.refuseIfAny("invalid job");
        var options = new RegisterJobCommand.Options(
                IndexCheck.NONE,
                false,
                0,
                JobWriteController.sourceIfWithinLimit(body.submission(), problems),
                request.rights().accessorId());
        RegisterJobCommand register =
                new RegisterJobCommand(job, options, validator.admission(request, false), problems);
        return tx -> {
            Optional<Job> running = tx.jobs().find(job.key()).filter(it -> !it.stop());
            JobWriteResponse written = register.decide(tx);
            if (running.isPresent() && !running.map(Job::spec).equals(find(tx, object))) {
                throw Refusal.conflict("another version of it runs on Steppe, and an import never stops a job");
            }
            return written; // if it runs, the write changed nothing that counts, and is dropped
        };
    }
}
