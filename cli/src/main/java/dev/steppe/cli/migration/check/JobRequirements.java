package dev.steppe.cli.migration.check;

import static dev.steppe.model.Problems.quote;

import dev.steppe.cli.migration.check.Finding.Kind;
import dev.steppe.model.Problems;
import dev.steppe.model.internal.driver.DockerTaskConfig;
import dev.steppe.model.job.Constraint;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.Job;
import dev.steppe.model.job.Network;
import dev.steppe.model.job.Operator;
import dev.steppe.model.job.ScalingPolicy;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Volume;
import dev.steppe.model.node.AgentFeature;
import dev.steppe.model.node.NodeValue;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a job and its groups need that a new cluster, whose agents have their default settings, lacks. */
final class JobRequirements {
    private static final String DEFAULT = "default";
    private static final Pattern CLOUD_ATTRIBUTE = Pattern.compile("\\$\\{attr\\.(unique\\.)?platform\\..*");
    private static final Pattern CONSUL_ATTRIBUTE = Pattern.compile("\\$\\{attr\\.consul\\.(?!version}).*");
    private static final Pattern METADATA = Pattern.compile("\\$\\{meta\\.(.+)}");

    private final Job job;
    private final Requirements needs;

    private JobRequirements(Job job, Requirements needs) {
        this.job = job;
        this.needs = needs;
    }

    static List<Finding> of(Job job, Finding.Lines lines) {
        Requirements needs = new Requirements(lines);
        new JobRequirements(job, needs).addJob(new Problems());
        return needs.all();
    }

    private void addJob(Problems here) {
        if (!job.namespace().equals(DEFAULT)) {
            needs.add(
                    here.at("Namespace"),
                    Kind.NAMESPACE,
                    job.namespace(),
                    "create the namespace %s, with `namespace apply` or `import`".formatted(quote(job.namespace())));
        }
        if (!Set.of(DEFAULT, "all").contains(job.nodePool())) {
            needs.add(
                    here.at("NodePool"),
                    Kind.NODE_POOL,
                    job.nodePool(),
                    "create the node pool %s, with `node pool apply` or `import`".formatted(quote(job.nodePool())));
            needs.agentSetting(here.at("NodePool"), "--node-pool", job.nodePool(), "");
        }
        if (job.multiregion() != null) {
            here.at("Multiregion").each("Regions", job.multiregion().regions(), (it, at) -> addRegion(it.name(), at));
        } else if (!job.region().equals("global")) {
            addRegion(job.region(), here.at("Region"));
        }
        if (job.datacenters().stream().noneMatch(pattern -> pattern.matches("dc1|(d|dc|dc1)?\\*+(dc1|c1|1)?"))) {
            needs.agentSetting(
                    here.at("Datacenters"), "--datacenter", job.datacenters().getFirst(), "");
        }
        here.each("Constraints", job.constraints(), this::addConstraint);
        here.each("TaskGroups", job.taskGroups(), this::addGroup);
    }

    private void addRegion(String name, Problems here) {
        needs.add(here, Kind.SERVER_SETTING, "--region", name, "start servers with --region " + name);
    }

    private void addGroup(TaskGroup group, Problems here) {
        here.each("Constraints", group.constraints(), this::addConstraint);
        here.each("Networks", group.networks(), (network, at) -> addNetwork(group, network, at));
        group.volumes()
                .forEach((name, volume) -> addVolume(volume, here.at("Volumes").at(name)));
        here.each(
                "Services",
                group.services(),
                (service, at) -> Sidecar.of(service)
                        .ifPresent(_ -> needs.add(
                                at.at("Connect"),
                                Kind.NODE,
                                "haproxy",
                                "install HAProxy on the nodes, to run the sidecar")));
        addScaling(group.scaling(), here.at("Scaling"));
        here.each("Tasks", group.tasks(), (task, at) -> {
            at.each("Constraints", task.constraints(), this::addConstraint);
            at.at("Resources").each("Networks", task.resources().networks(), this::addHostNetworks);
            new TaskRequirements(job, group, task, needs).add(at);
        });
    }

    private void addConstraint(Constraint rule, Problems here) {
        Operator operator = Operator.spelt(rule.operand()).orElse(Operator.DISTINCT_HOSTS);
        if (operator == Operator.DISTINCT_HOSTS || operator.holdsForUnset(false, true)) {
            return;
        }
        boolean equal = operator == Operator.EQUAL && !new NodeValue(rule.right()).isReference();
        String value = equal ? rule.right() : "VALUE";
        String purpose = equal ? "" : ", for the constraint " + rule.toString().strip();
        var metadata = METADATA.matcher(rule.left());
        if (metadata.matches()) {
            needs.agentSetting(here, "--meta", metadata.group(1) + "=" + value, purpose);
        } else if (rule.left().equals("${node.class}")) {
            needs.agentSetting(here, "--node-class", value, purpose);
        } else if (CLOUD_ATTRIBUTE.matcher(rule.left()).matches()) {
            needs.add(
                    here,
                    Kind.UNPLACEABLE,
                    rule.left(),
                    "no node has %s, since agents do not ask a cloud about their machine; give them --meta, and constrain on that"
                            .formatted(rule.left()));
        } else if (CONSUL_ATTRIBUTE.matcher(rule.left()).matches()) {
            needs.add(
                    here,
                    Kind.UNPLACEABLE,
                    rule.left(),
                    "no node has %s; drop the constraint, or use --meta".formatted(rule.left()));
        } else if (new NodeValue(rule.left()).isUnknown()) {
            needs.add(
                    here,
                    Kind.UNPLACEABLE,
                    rule.left(),
                    "no node has %s; name an attribute, such as ${attr.kernel.name} or ${meta.rack}"
                            .formatted(rule.left()));
        }
    }

    private void addNetwork(TaskGroup group, Network network, Problems here) {
        if (GroupNetworkRules.needsCni(group)) {
            needs.add(
                    here.at("Mode"), Kind.NODE, "cni-plugins", "install the CNI plug-ins on the nodes, in --cni-path");
        }
        if (network.mode().startsWith(GroupNetworkRules.CNI_PREFIX)) {
            needs.add(
                    here.at("Mode"),
                    Kind.NODE,
                    network.mode(),
                    "put the configuration of the network %s in the nodes' --cni-config-dir"
                            .formatted(quote(network.mode())));
        } else if (AgentFeature.ALLOC_IPV6.usedBy(group)) {
            needs.agentSetting(here.at("Mode"), "--bridge-subnet-ipv6", "CIDR", ", for address_mode alloc_ipv6");
        }
        addHostNetworks(network, here);
    }

    private void addHostNetworks(Network network, Problems here) {
        here.each("ReservedPorts", network.reservedPorts(), this::addHostNetwork);
        here.each("DynamicPorts", network.dynamicPorts(), this::addHostNetwork);
    }

    private void addHostNetwork(Network.Port port, Problems here) {
        if (!port.hostNetwork().equals(Network.Port.DEFAULT_HOST_NETWORK)) {
            needs.agentSetting(here.at("HostNetwork"), "--host-network", port.hostNetwork() + "=INTERFACE", "");
        }
    }

    private void addVolume(Volume volume, Problems here) {
        String name = volume.source() + (volume.perAlloc() ? "[INDEX]" : "");
        if (volume.type().equals("host") && !volume.sticky()) {
            needs.agentSetting(here, "--host-volume", name + "=PATH", ", or make the volume with `volume create`");
        } else {
            String how =
                    volume.type().equals("csi") ? "`volume create`, `volume register` or `import`" : "`volume create`";
            needs.add(here, Kind.VOLUME, name, "provide the volume %s, with %s".formatted(quote(name), how));
        }
    }

    private void addScaling(@Nullable ScalingPolicy scaling, Problems here) {
        boolean queries = scaling != null
                && scaling.enabled()
                && new DockerTaskConfig(scaling.policy())
                        .blocks("check").stream()
                                .flatMap(named ->
                                        named.values().keySet().stream().map(name -> named.block(name.toString())))
                                .anyMatch(check ->
                                        check.text("source").equals("prometheus") && check.find("query") != null);
        if (queries) {
            needs.add(
                    here,
                    Kind.SERVER_SETTING,
                    "--prometheus",
                    "URL",
                    "start servers with --prometheus URL, or keep your own autoscaler");
        }
    }
}
