package dev.steppe.agent.process;

import dev.steppe.model.Withers;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A command as the launcher is to start it.
 *
 * @param directory the working directory, as the command sees it
 * @param user whom the launcher becomes; empty to stay who it is
 * @param cgroups the {@code cgroup.procs} files to join first
 * @param wrapper what the launcher runs in the command's place, if anything; it must run the launcher in turn
 * @param wrapperDepth how many processes the wrapper keeps above the command
 */
@Withers
record Invocation(
        List<String> command,
        Map<String, String> variables,
        String directory,
        String user,
        List<Path> cgroups,
        List<String> wrapper,
        int wrapperDepth)
        implements InvocationBuilder.With {

    @Override
    public String toString() {
        return "Invocation[in " + directory + "]";
    }
}
