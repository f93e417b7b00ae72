package dev.steppe.agent.node;

import dev.steppe.agent.node.plugin.PluginDriverLoader;
import dev.steppe.driver.TaskDriver;
import dev.steppe.model.node.Node;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** The node's drivers, by name. */
@Component
public final class DriverRegistry {
    private final Map<String, TaskDriver> byName = new TreeMap<>();

    DriverRegistry(List<TaskDriver> builtIn, PluginDriverLoader plugins) {
        Stream.concat(builtIn.stream(), plugins.drivers().stream())
                .forEach(driver -> byName.put(driver.name(), driver));
    }

    public Optional<TaskDriver> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    Map<String, Node.Driver> fingerprint() {
        Map<String, Node.Driver> found = new TreeMap<>();
        byName.forEach((name, driver) -> found.put(name, driver.fingerprint()));
        return found;
    }
}
