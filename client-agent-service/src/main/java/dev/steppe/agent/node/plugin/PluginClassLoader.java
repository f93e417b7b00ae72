package dev.steppe.agent.node.plugin;

import dev.steppe.driver.TaskDriver;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;

/** Shows a plug-in the JDK and the driver interface, and none of the agent's libraries, so that it can bring its own. */
final class PluginClassLoader extends URLClassLoader {
    private static final List<String> SHARED = List.of("dev.steppe.driver.", "dev.steppe.model.");

    PluginClassLoader(Path jar) throws IOException {
        super(String.valueOf(jar.getFileName()), new URL[] {jar.toUri().toURL()}, getPlatformClassLoader());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        return SHARED.stream().anyMatch(name::startsWith)
                ? TaskDriver.class.getClassLoader().loadClass(name)
                : super.findClass(name);
    }
}
