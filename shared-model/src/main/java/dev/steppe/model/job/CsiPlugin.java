package dev.steppe.model.job;

import dev.steppe.model.Problems;
import dev.steppe.model.json.Default;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A task's {@code csi_plugin} block.
 *
 * @param mountDir where the task sees the directory in which it makes {@code csi.sock}
 * @param stagePublishBaseDir where the task sees the directory under which it mounts volumes
 */
public record CsiPlugin(
        String id,
        String type,
        @Default("/csi") String mountDir,
        @Default("/local/csi") String stagePublishBaseDir,
        Duration healthTimeout) {
    /** An ID names a directory on the node. */
    public static final Pattern ID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,127}");

    public CsiPlugin {
        healthTimeout = healthTimeout.isZero() ? Duration.ofSeconds(30) : healthTimeout;
    }

    public static Optional<CsiPlugin> of(Task task) {
        return of(task, new Problems());
    }

    public static Optional<CsiPlugin> of(Task task, Problems problems) {
        return task.csiPluginConfig().isEmpty()
                ? Optional.empty()
                : Optional.of(
                        JsonInput.read(Json.MAPPER.valueToTree(task.csiPluginConfig()), CsiPlugin.class, problems));
    }

    public static boolean isRunBy(TaskGroup group) {
        return group.tasks().stream().anyMatch(task -> !task.csiPluginConfig().isEmpty());
    }

    public boolean servesController() {
        return !type.equals("node");
    }

    public boolean servesNode() {
        return !type.equals("controller");
    }
}
