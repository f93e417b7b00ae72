package dev.steppe.model.job;

import dev.steppe.model.Problems;

/** The rules for the files that a task is given: templates, artifacts and a dispatch payload. */
final class TaskFileRules {
    private TaskFileRules() {}

    static void check(Task task, Problems here) {
        here.each(
                "Templates",
                task.templates(),
                (template, at) -> at.require(!template.destPath().isEmpty(), "DestPath", "is missing"));
    }
}
