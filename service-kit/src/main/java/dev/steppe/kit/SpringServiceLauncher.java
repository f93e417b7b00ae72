package dev.steppe.kit;

import dev.steppe.kit.settings.CommandLineParser;
import dev.steppe.kit.settings.SettingDefinition;
import dev.steppe.kit.settings.SettingsBinder;
import dev.steppe.kit.settings.StartupException;
import dev.steppe.kit.tls.ServiceTlsContext;
import dev.steppe.kit.tls.TlsSettings;
import dev.steppe.model.Problems;
import dev.steppe.model.protocol.ServiceRole;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import org.springframework.boot.Banner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.io.support.ResourcePropertySource;

/**
 * Starts one kind of service: parses its flags, binds its settings, and then runs Spring with the kit's web server and
 * the service's own beans.
 *
 * <p>There is no auto-configuration, and each start has its own Spring context, so several services can share a JVM.
 * Settings are bound before Spring starts, so a mistake in them is reported at once, as a {@link StartupException}.
 */
public final class SpringServiceLauncher {
    private final String name;
    private final Class<?> application;
    private final List<Class<? extends Record>> settingsTypes =
            new ArrayList<>(List.of(ServerSettings.class, TlsSettings.class));
    private final Map<String, String> defaults;
    private final CommandLineParser commandLine;

    /** Each of {@code settings} is a {@code @ConfigurationProperties} record, and becomes flags and a bean. */
    @SafeVarargs
    public SpringServiceLauncher(
            String name, String summary, int defaultPort, Class<?> application, Class<? extends Record>... settings) {
        this.name = name;
        this.application = application;
        for (Class<? extends Record> type : settings) {
            settingsTypes.add(type);
        }
        this.defaults = Map.of("steppe.port", String.valueOf(defaultPort));
        this.commandLine = new CommandLineParser("steppe " + name + " [FLAGS]", summary, settingsTypes);
    }

    /** The body of a service's {@code main}: it runs until the JVM is told to stop. */
    public void run(String... args) {
        if (CommandLineParser.asksForHelp(args)) {
            System.out.print(commandLine.help(defaults));
            return;
        }
        exitOnFailure(name, () -> {
            RunningService running = start(args);
            Runtime.getRuntime().addShutdownHook(new Thread(running::close, "shutdown"));
            LoggerFactory.getLogger(SpringServiceLauncher.class).info("The {} is listening at {}", name, running.uri());
            StartUpMemory.releaseOnceSettled();
        });
    }

    /** Runs {@code startUp}, and ends the JVM if it fails: with one line if the user can fix the cause. */
    @SuppressWarnings("CatchAndPrintStackTrace") // Logging may be the very thing that did not start.
    public static void exitOnFailure(String command, Runnable startUp) {
        try {
            startUp.run();
        } catch (RuntimeException e) {
            StartupException.within(e)
                    .ifPresentOrElse(
                            failure -> System.err.println("steppe " + command + ": " + failure.getMessage()),
                            e::printStackTrace);
            System.exit(1);
        }
    }

    public RunningService start(String... args) {
        CommandLineParser.Arguments arguments = commandLine.parse(args);
        if (!arguments.operands().isEmpty()) {
            throw new StartupException("unexpected argument %s; --help lists the flags"
                    .formatted(Problems.quote(arguments.operands().getFirst())));
        }
        SettingsBinder settings = new SettingsBinder(name, arguments.settings(), defaults);
        settings.unknownKeys(options()).forEach(System.err::println);
        return start(settings);
    }

    /** Starts with values by the name of their setting, such as {@code steppe.port}, in the place of flags. */
    public RunningService start(Map<String, String> flags) {
        return start(new SettingsBinder(name, flags, defaults));
    }

    private RunningService start(SettingsBinder settings) {
        List<Record> records =
                settingsTypes.stream().<Record>map(settings::bind).toList();
        ServerSettings server = (ServerSettings) records.getFirst();
        try {
            return new RunningService(spring(settings, server, records));
        } catch (RuntimeException e) {
            throw StartupException.within(e).map(RuntimeException.class::cast).orElseGet(() -> explain(e, server));
        }
    }

    public List<Class<? extends Record>> settingsTypes() {
        return List.copyOf(settingsTypes);
    }

    public List<SettingDefinition> options() {
        return commandLine.options();
    }

    private ConfigurableApplicationContext spring(
            SettingsBinder settings, ServerSettings server, List<Record> records) {
        var sources = settings.environment().getPropertySources();
        sources.addLast(new MapPropertySource("logging", logging(server)));
        sources.addLast(springDefaults());
        AdvertisedAddress address = new AdvertisedAddress(server);
        ServiceTlsContext tls = new ServiceTlsContext(
                Stream.of(ServiceRole.values())
                        .filter(role -> role.toString().equals(name))
                        .findFirst()
                        .orElse(null),
                (TlsSettings) records.get(1));
        SpringApplication spring = new SpringApplication(SharedBeanConfiguration.class, application);
        spring.setEnvironment(settings.environment());
        spring.setWebApplicationType(WebApplicationType.SERVLET);
        spring.setBannerMode(Banner.Mode.OFF);
        spring.setLogStartupInfo(false);
        spring.setRegisterShutdownHook(false);
        spring.addListeners(address);
        spring.addInitializers(context -> {
            context.getBeanFactory().registerSingleton("ownAddress", address);
            ((GenericApplicationContext) context).registerBean(ServiceTlsContext.class, () -> tls);
            tls.peerFilter().ifPresent(filter -> context.getBeanFactory().registerSingleton("peerFilter", filter));
            records.forEach(it ->
                    context.getBeanFactory().registerSingleton(it.getClass().getName(), it));
        });
        return spring.run();
    }

    private static Map<String, Object> logging(ServerSettings server) {
        return Map.of(
                "logging.level.dev.steppe",
                server.logLevel().name(),
                "logging.structured.format.console",
                server.logFormat() == ServerSettings.LogFormat.JSON ? "logstash" : "");
    }

    private static ResourcePropertySource springDefaults() {
        try {
            return new ResourcePropertySource("classpath:dev/steppe/kit/spring.properties");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static RuntimeException explain(RuntimeException failure, ServerSettings server) {
        if (NestedExceptionUtils.getMostSpecificCause(failure) instanceof BindException cause) {
            return server.cannotListen(cause);
        }
        return failure;
    }
}
