package dev.steppe.scheduler.replication.backup;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

@ConfigurationProperties("steppe.backup")
public record BackupSettings(
        @Flag("Turns scheduled backups on: the directory in which the leader keeps them.") @Nullable
        Path dir,

        @Flag("How often a backup is taken.") @DefaultValue("1h")
        Duration interval,

        @Flag("How many backups are kept.") @DefaultValue("24")
        int keep) {
    public BackupSettings {
        if (interval.compareTo(Duration.ofSeconds(1)) < 0 || keep < 1) {
            throw new StartupException("--backup-interval must be at least 1s, and --backup-keep at least 1");
        }
        if (dir == null && (!interval.equals(Duration.ofHours(1)) || keep != 24)) {
            throw new StartupException("--backup-interval and --backup-keep need a --backup-dir to put the backups in");
        }
    }
}
