package dev.steppe.kit.settings;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Durations;
import dev.steppe.model.Problems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;

/**
 * The settings of one command: flags first, then the environment, then the configuration file, then defaults. They are
 * bound before Spring starts, so a mistake is reported at once.
 */
public final class SettingsBinder {
    private static final ConversionService CONVERSIONS = conversions();

    private final ConfigurableEnvironment environment = new StandardEnvironment();
    private final SettingsFile fromFile;
    private final @Nullable Path file;

    /** Without {@code --config}, the file is {@code steppe-NAME.yaml} in the working directory, if there is one. */
    public SettingsBinder(String name, Map<String, String> flags, Map<String, String> defaults) {
        environment.getPropertySources().addFirst(new MapPropertySource("flags", Map.copyOf(flags)));
        String named = environment.getProperty("steppe.config");
        Path usual = Path.of("steppe-" + name + ".yaml");
        file = named != null ? Path.of(named) : Files.exists(usual) ? usual : null;
        fromFile = file == null
                ? SettingsFile.NONE
                : SettingsFile.read(file, name, setting -> !text(setting).isEmpty());
        environment.getPropertySources().addLast(fromFile.values(List.of()));
        environment.getPropertySources().addLast(new MapPropertySource("defaults", Map.copyOf(defaults)));
    }

    /** Not all of the file's values can be read without knowing their settings' types, so each binder has its own. */
    private List<ConfigurationPropertySource> sources(List<SettingDefinition> options) {
        return environment.getPropertySources().stream()
                .map(it -> it.getName().equals(SettingsFile.SOURCE_NAME) ? fromFile.values(options) : it)
                .map(ConfigurationPropertySource::from)
                .filter(Objects::nonNull)
                .toList();
    }

    /** No placeholders are resolved: a secret may well hold "${". */
    private Binder binder(List<SettingDefinition> options) {
        return new Binder(sources(options), null, CONVERSIONS);
    }

    public ConfigurableEnvironment environment() {
        return environment;
    }

    /** The configuration file that was read. */
    public Optional<Path> file() {
        return Optional.ofNullable(file);
    }

    /** A setting as it was written; empty if it is not set. */
    public String text(String setting) {
        SettingDefinition option = new SettingDefinition(setting, String.class, "", "", false);
        return requireNonNullElse(
                binder(List.of(option)).bind(setting, String.class).orElse(null), "");
    }

    public <T extends Record> T bind(Class<T> type) {
        List<SettingDefinition> options = SettingDefinition.of(type);
        for (SettingDefinition option : options) {
            if (option.required() && !isSet(option)) {
                throw new StartupException(
                        "%s (or %s) is required: %s".formatted(option.flag(), option.variable(), option.help()));
            }
        }
        try {
            return binder(options).bindOrCreate(SettingDefinition.prefixOf(type), type);
        } catch (BindException e) {
            throw StartupException.within(e).orElseGet(() -> explain(e, options));
        }
    }

    /**
     * A warning for each key of the file that is none of {@code options}. Not an error: services may share a file.
     *
     * @throws StartupException if one of {@code options} is in the file, but not in a form that is understood
     */
    public List<String> unknownKeys(List<SettingDefinition> options) {
        return fromFile.review(options);
    }

    private boolean isSet(SettingDefinition option) {
        for (ConfigurationPropertySource source : sources(List.of(option))) {
            for (String name : List.of(option.setting(), option.setting() + "[0]")) {
                ConfigurationProperty found = source.getConfigurationProperty(ConfigurationPropertyName.of(name));
                if (found != null) {
                    return !found.getValue().toString().isBlank();
                }
            }
        }
        return false;
    }

    private StartupException explain(BindException failure, List<SettingDefinition> options) {
        ConfigurationProperty property = failure.getProperty();
        for (SettingDefinition option : options) {
            ConfigurationPropertyName name = ConfigurationPropertyName.of(option.setting());
            if (property != null && (name.equals(failure.getName()) || name.isAncestorOf(failure.getName()))) {
                ConfigurationPropertySource source = property.getSource();
                boolean inFile = source != null
                        && source.getUnderlyingSource() instanceof PropertySource<?> underlying
                        && underlying.getName().equals(SettingsFile.SOURCE_NAME);
                return new StartupException("%s%s (or %s) must be %s, but is %s"
                        .formatted(
                                fromFile.placeOf(option)
                                        .filter(_ -> inFile)
                                        .map(it -> it + ": ")
                                        .orElse(""),
                                option.flag(),
                                option.variable(),
                                option.expectation(),
                                Problems.quote(property.getValue())));
            }
        }
        return new StartupException("invalid settings: " + firstLine(failure), failure);
    }

    private static String firstLine(Throwable failure) {
        String message = NestedExceptionUtils.getMostSpecificCause(failure).getMessage();
        return String.valueOf(message).lines().findFirst().orElse("");
    }

    private static ConversionService conversions() {
        ApplicationConversionService conversions = new ApplicationConversionService();
        conversions.addConverter(String.class, Path.class, text -> Path.of(text));
        conversions.addConverter(
                String.class, Duration.class, text -> Durations.parse(text).orElseThrow());
        conversions.addConverter(String.class, Map.class, SettingsBinder::pairs);
        return conversions;
    }

    /** How an environment variable spells a map: {@code rack=r1,zone=z2}. */
    private static Map<String, String> pairs(String text) {
        return Stream.of(text.split(","))
                .filter(pair -> !pair.isBlank())
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0].strip(), pair -> pair[1]));
    }
}
