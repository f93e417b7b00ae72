package dev.steppe.model.job;

import dev.steppe.model.Problems;
import java.util.List;

/** The rules for constraints, affinities and spreads. */
final class PlacementRules {
    private PlacementRules() {}

    static void check(
            JobType type,
            List<Constraint> constraints,
            List<Affinity> affinities,
            List<Spread> spreads,
            Problems here) {
        here.each("Affinities", affinities, (affinity, at) -> at.requireRange("Weight", affinity.weight(), -100, 100));
    }

    static void checkTask(JobType type, Task task, Problems here) {
        check(type, task.constraints(), task.affinities(), List.of(), here);
    }
}
