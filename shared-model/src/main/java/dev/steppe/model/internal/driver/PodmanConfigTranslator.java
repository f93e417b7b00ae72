package dev.steppe.model.internal.driver;

import dev.steppe.model.Problems;
import dev.steppe.model.job.ImageReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Rewrites a podman task's config in the keys that the docker driver reads. Most are the same already. */
public final class PodmanConfigTranslator {
    private static final Pattern SIZE = Pattern.compile("(?i)(\\d{1,12}(?:\\.\\d{1,6})?) ?(?:([kmgt])i?)?b?");

    private PodmanConfigTranslator() {}

    public static Map<String, Object> translate(Map<String, Object> given, String selinuxLabel) {
        DockerTaskConfig config = new DockerTaskConfig(given);
        Map<String, Object> docker = new HashMap<>(given);
        docker.put("image", imageOf(config));
        docker.put("work_dir", config.text("working_dir"));
        docker.put("userns_mode", config.text("userns"));
        docker.put("selinux_label", selinuxLabel);
        docker.put("binds", config.texts("volumes"));
        docker.remove("volumes");
        if (!(given.get("entrypoint") instanceof List) && config.find("entrypoint") != null) {
            docker.put("entrypoint", List.of(config.text("entrypoint")));
        }
        docker.put(
                "tmpfs",
                config.texts("tmpfs").stream()
                        .map(PodmanConfigTranslator::tmpfs)
                        .toList());
        docker.put(
                "devices",
                config.texts("devices").stream()
                        .map(PodmanConfigTranslator::device)
                        .toList());
        docker.put("security_opt", securityOptions(config));
        DockerTaskConfig logging = config.block("logging");
        String type = logging.text("driver").matches("|nomad|k8s-file") ? "json-file" : logging.text("driver");
        docker.put("logging", Map.of("type", type, "config", logging.pairs("options")));
        for (String key : List.of("shm_size", "memory_reservation", "memory_swap")) {
            if (config.find(key) != null) {
                docker.put(key, bytes(key, config.text(key)));
            }
        }
        return docker;
    }

    /** A name with the {@code docker://} transport is never a short name, which the node's aliases would resolve. */
    public static String imageOf(DockerTaskConfig config) {
        String name = config.text("image").replaceFirst("^docker://", "");
        boolean onHub = config.text("image").startsWith("docker://")
                && !name.matches("[^/]*docker\\.io/.*")
                && ImageReference.parse(name)
                        .filter(it -> it.registry().equals(ImageReference.HUB))
                        .isPresent();
        return onHub ? ImageReference.HUB + "/" + name : name;
    }

    private static Map<String, String> tmpfs(String text) {
        String[] parts = text.split(":", 2);
        return Map.of(parts[0], parts.length > 1 ? parts[1] : "");
    }

    /** {@code host[:container][:permissions]} */
    private static Map<String, String> device(String text) {
        List<String> parts = new ArrayList<>(List.of(text.split(":", -1)));
        String permissions = parts.size() > 1 && parts.getLast().matches("[rwm]{1,3}") ? parts.removeLast() : "";
        if (parts.size() > 2 || parts.contains("")) {
            throw new DockerTaskConfig.InvalidConfigException(
                    "the device " + Problems.quote(text) + " must be of the form host[:container][:permissions]");
        }
        return Map.of(
                "host_path", parts.getFirst(), "container_path", parts.getLast(), "cgroup_permissions", permissions);
    }

    private static List<String> securityOptions(DockerTaskConfig config) {
        List<String> options = new ArrayList<>(config.texts("security_opt"));
        config.texts("selinux_opts").forEach(label -> options.add("label=" + label));
        if (config.find("apparmor_profile") != null) {
            options.add("apparmor=" + config.text("apparmor_profile"));
        }
        return options;
    }

    private static long bytes(String key, String text) {
        if (key.equals("memory_swap") && text.equals("-1")) {
            return -1;
        }
        Matcher size = SIZE.matcher(text);
        if (!size.matches()) {
            throw new DockerTaskConfig.InvalidConfigException(
                    key + " must be a size such as \"512m\", but is " + Problems.quote(text));
        }
        int power = size.group(2) == null ? 0 : "kmgt".indexOf(size.group(2).toLowerCase(Locale.ROOT)) + 1;
        return (long) Math.scalb(Double.parseDouble(size.group(1)), 10 * power);
    }
}
