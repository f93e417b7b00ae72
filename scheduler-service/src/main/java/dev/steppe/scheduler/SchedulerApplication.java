package dev.steppe.scheduler;

import dev.steppe.kit.LockedDataDirectory;
import dev.steppe.kit.SpringServiceLauncher;
import dev.steppe.kit.guard.RequestGuardConfiguration;
import dev.steppe.kit.guard.RequestGuardSettings;
import dev.steppe.kit.region.FederationSettings;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.scheduler.autoscaling.policy.AutoscalerSettings;
import dev.steppe.scheduler.evaluation.EvaluationBrokerSettings;
import dev.steppe.scheduler.evaluation.worker.WorkerSettings;
import dev.steppe.scheduler.fleet.agent.HeartbeatSettings;
import dev.steppe.scheduler.fleet.gc.RetentionSettings;
import dev.steppe.scheduler.replication.backup.BackupSettings;
import dev.steppe.scheduler.replication.replica.RedundancySettings;
import dev.steppe.scheduler.replication.replica.ReplicaSettings;
import dev.steppe.scheduler.replication.upgrade.UpgradeSettings;
import dev.steppe.scheduler.security.acl.AclSettings;
import dev.steppe.scheduler.security.acl.BootstrapTokenSettings;
import dev.steppe.scheduler.security.identity.IdentitySettings;
import dev.steppe.scheduler.security.mesh.MeshSettings;
import dev.steppe.scheduler.store.encryption.EncryptionSettings;
import dev.steppe.scheduler.store.journal.Journal;
import dev.steppe.scheduler.workload.usage.UsageSettings;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

@Configuration(proxyBeanMethods = false)
@ComponentScan
@Import(RequestGuardConfiguration.class)
public class SchedulerApplication {
    public static final SpringServiceLauncher SERVICE = new SpringServiceLauncher(
            "scheduler",
            "Runs a scheduler, which keeps the cluster's state and decides what runs where.",
            4647,
            SchedulerApplication.class,
            JournalSettings.class,
            RaftSettings.class,
            ReplicaSettings.class,
            UpgradeSettings.class,
            EncryptionSettings.class,
            IdentitySettings.class,
            SecretSettings.class,
            FederationSettings.class,
            RequestGuardSettings.class,
            AclSettings.class,
            BootstrapTokenSettings.class,
            BackupSettings.class,
            RedundancySettings.class,
            WorkerSettings.class,
            EvaluationBrokerSettings.class,
            MeshSettings.class,
            HeartbeatSettings.class,
            AutoscalerSettings.class,
            UsageSettings.class,
            RetentionSettings.class);

    public static void main(String[] args) {
        SERVICE.run(args);
    }

    @Bean
    LockedDataDirectory dataDirectory(JournalSettings settings, SecretSettings secrets) {
        secrets.requireClusterSecret(); // a scheduler that may not start leaves nothing on disk
        return LockedDataDirectory.hold(settings.dataDir());
    }

    @Bean
    Journal journal(JournalFactory factory, LockedDataDirectory directory) {
        return factory.open(directory.path());
    }
}
