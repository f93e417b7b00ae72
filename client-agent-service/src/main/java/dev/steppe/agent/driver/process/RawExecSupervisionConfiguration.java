package dev.steppe.agent.driver.process;

import dev.steppe.agent.driver.process.launch.TaskProcessLauncher;
import dev.steppe.agent.workspace.store.AgentDataDirectory;
import dev.steppe.driver.TaskDriver;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Chooses how raw_exec supervises its tasks. */
@Configuration(proxyBeanMethods = false)
class RawExecSupervisionConfiguration {
    private static final Logger log = LoggerFactory.getLogger(RawExecSupervisionConfiguration.class);

    @Bean
    TaskDriver rawExec(TaskProcessLauncher launcher, ProcessDriverSettings settings, AgentDataDirectory dataDirectory) {
        if (settings.rawExec() && launcher.unavailableReason().isPresent()) {
            log.warn("Without perl, raw_exec tasks start again when the agent does, and cannot run as another user");
            return new DirectChildRawExecDriver();
        }
        return new RawExecDriver(launcher, settings, dataDirectory);
    }
}
