package dev.steppe.agent.node;

import dev.steppe.kit.settings.Flag;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** How this node presents itself to the cluster. */
@ConfigurationProperties("steppe")
public record NodeSettings(
        @Flag("The schedulers' URLs. Either this or --servers is required.") @DefaultValue
        List<URI> schedulers,

        @Flag("The node's name. The default is the host's.") @Nullable
        String name,

        @Flag("The node's datacenter.") @DefaultValue("dc1") String datacenter,
        @Flag("The node's pool.") @DefaultValue("default") String nodePool,
        @Flag("The node's class.") @DefaultValue("") String nodeClass,

        @Flag("Metadata that jobs can select nodes by.") @DefaultValue
        Map<String, String> meta,

        @Flag("A directory that jobs may mount: NAME=PATH, or NAME=PATH:ro.") @DefaultValue
        Map<String, String> hostVolume,

        @Flag("A network that ports may ask for: NAME=INTERFACE, NAME=ADDRESS or NAME=CIDR.") @DefaultValue
        Map<String, String> hostNetwork,

        @Flag("The lowest port to hand out.") @DefaultValue("20000")
        int minDynamicPort,

        @Flag("The highest port to hand out.") @DefaultValue("32000")
        int maxDynamicPort,

        @Flag("The MHz of all cores together, in place of what is detected.")
        long cpuMhz,

        @Flag("The memory in MB, in place of what is detected.")
        long memoryMb,

        @DefaultValue Reserved reserved) {

    public record Reserved(
            @Flag("CPU that jobs cannot claim.") long cpuMhz,
            @Flag("Memory that jobs cannot claim.") long memoryMb,
            @Flag("Disk that jobs cannot claim.") long diskMb,

            @Flag("The numbers of cores that jobs cannot claim.") @DefaultValue
            List<Integer> cores,

            @Flag("Ports that jobs cannot claim, such as 22,8000-8100.") @DefaultValue
            List<String> ports) {}
}
