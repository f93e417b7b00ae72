package dev.steppe.model.node;

import dev.steppe.model.job.CsiPlugin;
import dev.steppe.model.job.GroupNetworkRules;
import dev.steppe.model.job.Service;
import dev.steppe.model.job.Sidecar;
import dev.steppe.model.job.Signals;
import dev.steppe.model.job.TaskGroup;
import dev.steppe.model.job.Template;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A new value of an old field, which the first release's agents would ignore. A group that uses one is placed only on a
 * newer agent. A new field needs no entry here, since it is marked with its feature version.
 */
public enum AgentFeature {
    WORK_DIR,
    VAULT,
    PODMAN,
    ALLOC_IPV6,
    CNI_NETWORKS,
    SIDECARS,
    DEVICES,
    REAL_TIME_SIGNALS,
    NODE_TEMPLATE_FUNCTIONS,
    GRPC_CHECKS,
    WORKLOAD_IDENTITY,
    CSI;

    private static final Pattern NODE_FUNCTIONS = Pattern.compile("[\\s({|=](nodes?|datacenters)[\\s)}|]");

    /** Looks only inside actions and outside their strings, since a script that a template holds may well run {@code node}. */
    private static boolean callsNodeFunctions(Template template) {
        String text = template.embeddedTmpl();
        String left = template.leftDelim().isEmpty() ? "{{" : template.leftDelim();
        String right = template.rightDelim().isEmpty() ? "}}" : template.rightDelim();
        for (int start = text.indexOf(left), end;
                start >= 0 && (end = text.indexOf(right, start + left.length())) >= 0;
                start = text.indexOf(left, end + right.length())) {
            String action = " " + text.substring(start + left.length(), end) + " ";
            if (NODE_FUNCTIONS.matcher(action).find()
                    && !action.contains("/*")
                    && NODE_FUNCTIONS
                            .matcher(action.replaceAll("\"[^\"]*+\"|`[^`]*+`", ""))
                            .find()) {
                return true;
            }
        }
        return false;
    }

    public boolean offeredBy(Node node) {
        return node.agentRelease().featureVersion() >= 2;
    }

    public boolean usedBy(TaskGroup group) {
        return switch (this) {
            case PODMAN -> group.tasks().stream().anyMatch(task -> task.driver().equals("podman"));
            case WORK_DIR ->
                group.tasks().stream()
                        .anyMatch(task ->
                                !task.driver().equals("docker") && task.config().containsKey("work_dir"));
            case VAULT -> group.tasks().stream().anyMatch(task -> !task.vault().isEmpty());
            case ALLOC_IPV6 ->
                group.services().stream()
                        .anyMatch(service -> service.addressMode().equals(Service.ALLOC_IPV6)
                                || service.checks().stream()
                                        .anyMatch(check -> check.addressMode().equals(Service.ALLOC_IPV6)));
            case DEVICES ->
                group.tasks().stream()
                        .anyMatch(task -> !task.resources().devices().isEmpty());
            case CNI_NETWORKS -> GroupNetworkRules.modeOf(group).startsWith(GroupNetworkRules.CNI_PREFIX);
            case CSI ->
                CsiPlugin.isRunBy(group) || group.volumes().values().stream().anyMatch(it -> !it.isHost());
            case SIDECARS -> group.tasks().stream().anyMatch(Sidecar::isRunBy);
            case REAL_TIME_SIGNALS ->
                group.tasks().stream()
                        .flatMap(task -> Stream.concat(
                                Stream.of(task.killSignal()),
                                task.templates().stream()
                                        .filter(it -> it.changeMode() == Template.ChangeMode.SIGNAL)
                                        .map(Template::changeSignal)))
                        .anyMatch(Signals::isRealTime);
            case NODE_TEMPLATE_FUNCTIONS ->
                group.tasks().stream()
                        .flatMap(task -> task.templates().stream())
                        .anyMatch(AgentFeature::callsNodeFunctions);
            case WORKLOAD_IDENTITY ->
                group.tasks().stream()
                        .anyMatch(task -> !task.exposedIdentities().isEmpty());
            case GRPC_CHECKS ->
                Stream.concat(
                                group.services().stream(),
                                group.tasks().stream().flatMap(task -> task.services().stream()))
                        .flatMap(service -> service.checks().stream())
                        .anyMatch(check -> check.type().equalsIgnoreCase("grpc"));
        };
    }
}
