package dev.steppe.agent;

import dev.steppe.agent.consul.external.ExternalConsulSettings;
import dev.steppe.agent.consul.http.ConsulApiSettings;
import dev.steppe.agent.discovery.dns.DnsSettings;
import dev.steppe.agent.driver.docker.BesideNomadSettings;
import dev.steppe.agent.driver.docker.engine.DockerSettings;
import dev.steppe.agent.driver.docker.engine.PodmanSettings;
import dev.steppe.agent.driver.process.ProcessDriverSettings;
import dev.steppe.agent.hooks.artifact.ArtifactSettings;
import dev.steppe.agent.hooks.device.DeviceSettings;
import dev.steppe.agent.hooks.migration.DiskMigrationSettings;
import dev.steppe.agent.hooks.network.NetworkSettings;
import dev.steppe.agent.hooks.secrets.SecretsDirSettings;
import dev.steppe.agent.hooks.volume.VolumeSettings;
import dev.steppe.agent.node.DirectReadSettings;
import dev.steppe.agent.node.NodeSettings;
import dev.steppe.agent.node.ServerListSettings;
import dev.steppe.agent.node.VaultSettings;
import dev.steppe.agent.node.plugin.PluginSettings;
import dev.steppe.agent.runtime.allocation.AllocationSettings;
import dev.steppe.agent.runtime.memory.MemoryGuardSettings;
import dev.steppe.agent.workspace.store.AgentStoreSettings;
import dev.steppe.kit.SpringServiceLauncher;
import dev.steppe.kit.trust.SecretSettings;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Configuration;

/** {@code steppe agent}. */
@Configuration(proxyBeanMethods = false)
@ComponentScan
public class AgentApplication {
    public static final SpringServiceLauncher SERVICE = new SpringServiceLauncher(
            "agent",
            "Runs the tasks that the schedulers place on this machine.",
            4648,
            AgentApplication.class,
            NodeSettings.class,
            ServerListSettings.class,
            DirectReadSettings.class,
            AgentStoreSettings.class,
            AllocationSettings.class,
            ProcessDriverSettings.class,
            DockerSettings.class,
            PodmanSettings.class,
            BesideNomadSettings.class,
            PluginSettings.class,
            NetworkSettings.class,
            DeviceSettings.class,
            VolumeSettings.class,
            ArtifactSettings.class,
            SecretsDirSettings.class,
            VaultSettings.class,
            DiskMigrationSettings.class,
            MemoryGuardSettings.class,
            DnsSettings.class,
            ConsulApiSettings.class,
            ExternalConsulSettings.class,
            SecretSettings.class);

    public static void main(String[] args) {
        SERVICE.run(args);
    }
}
