package dev.steppe.kit.settings;

import static java.util.Objects.requireNonNull;

import dev.steppe.jobspec.JobFile;
import dev.steppe.jobspec.JobFileException;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.origin.OriginLookup;
import org.springframework.boot.origin.TextResourceOrigin;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.Resource;
import org.springframework.util.StringUtils;

/** What {@code --config} names: Steppe's own YAML or .properties file, or a Nomad agent's file or directory. */
final class SettingsFile {
    static final String SOURCE_NAME = "file";
    static final SettingsFile NONE = new SettingsFile(List.of(), List.of());

    private static final Pattern OWN_JSON_KEY = Pattern.compile("[\"']steppe(\\.[^\"']*)?[\"']\\s*:");
    private static final Pattern LIST_INDEX = Pattern.compile("\\[\\d+]");

    /** {@code rest} is what follows the setting's name in a key: nothing, {@code [0]} or {@code .rack}. */
    private record Match(SettingDefinition option, String rest) {}

    private final List<FileSetting> settings;
    private final List<String> notes;

    SettingsFile(List<FileSetting> settings, List<String> notes) {
        this.settings = settings;
        this.notes = notes;
    }

    /** @param setElsewhere whether a flag or a variable gives a setting, and so outranks the file */
    static SettingsFile read(Path file, String command, Predicate<String> setElsewhere) {
        try {
            if (Files.isDirectory(file)) {
                return NomadAgentConfig.read(agentFilesIn(file), command, setElsewhere);
            }
            if (!Files.isRegularFile(file)) {
                throw new StartupException("the configuration file " + Problems.quote(file) + " does not exist");
            }
            String text = JobFile.text(file);
            if (hasExtension(file, ".hcl")
                    || (hasExtension(file, ".json")
                            && !OWN_JSON_KEY.matcher(text).find())) {
                return NomadAgentConfig.read(List.of(file), command, setElsewhere);
            }
            return new SettingsFile(
                    hasExtension(file, ".properties")
                            ? readProperties(file, text)
                            : YamlSettingsReader.read(file, text),
                    List.of());
        } catch (JobFileException e) {
            throw new StartupException(e.getMessage(), e);
        } catch (IOException | IllegalStateException e) {
            throw new StartupException(
                    "cannot read the configuration file " + Problems.quote(file) + ": " + e.getMessage(), e);
        }
    }

    /** The values for Spring's binder, in which those of {@code options} have the one spelling that it keeps whole. */
    MapPropertySource values(List<SettingDefinition> options) {
        Map<String, Object> values = new LinkedHashMap<>();
        for (FileSetting setting : settings) {
            Match match = match(setting.key(), options).orElse(null);
            if (match == null) {
                values.putIfAbsent(setting.key(), setting.parsed());
            } else if (match.option().type() == Map.class && !match.rest().isEmpty()) {
                String key = match.rest().startsWith(".") ? "[" + match.rest().substring(1) + "]" : match.rest();
                values.putIfAbsent(match.option().setting() + key, setting.text());
            } else if (fits(match)) {
                Class<?> type = match.option().type();
                boolean text = !type.isPrimitive() && !Number.class.isAssignableFrom(type) && type != Duration.class;
                values.putIfAbsent(
                        match.option().setting() + (match.option().isSwitch() ? "" : match.rest()),
                        text && !setting.parsed().equals("") ? setting.text() : setting.parsed());
            }
        }
        // Spring would try to make a record of the empty text under a bare "steppe:".
        values.remove("steppe");
        return new MapPropertySource(SOURCE_NAME, values);
    }

    Optional<String> placeOf(SettingDefinition option) {
        return settings.stream()
                .filter(it -> match(it.key(), List.of(option)).isPresent())
                .map(FileSetting::place)
                .findFirst();
    }

    /** Refuses a setting of this command that is written so that it would be lost, and lists all that is not used. */
    List<String> review(List<SettingDefinition> options) {
        List<String> known = options.stream().map(SettingDefinition::setting).toList();
        Set<String> warnings = new LinkedHashSet<>(notes);
        for (FileSetting setting : settings) {
            String subject = setting.place() + ": " + Problems.quote(setting.source());
            Match match = match(setting.key(), options).orElse(null);
            if (match != null && !fits(match)) {
                throw new StartupException("%s is not understood: %s takes %s"
                        .formatted(
                                subject,
                                match.option().setting(),
                                match.option().isSwitch()
                                        ? "true or false"
                                        : "plain values, with no keys or lists under them"));
            }
            if (match != null
                    || setting.key().startsWith("logging.")
                    || (setting.key().equals("steppe") && setting.text().isEmpty())) {
                continue;
            }
            String prefixed = setting.key().startsWith(SettingDefinition.PREFIX)
                    ? setting.key()
                    : SettingDefinition.PREFIX + setting.key();
            if (match(prefixed, options)
                    .filter(it -> fits(it) || it.option().isSwitch())
                    .isPresent()) {
                throw new StartupException(subject + " belongs under \"steppe\"");
            }
            warnings.add(subject + " is not a setting of this command, and is ignored"
                    + (setting.key().equals(setting.source()) ? Spelling.didYouMean(prefixed, known) : ""));
        }
        return List.copyOf(warnings);
    }

    /** A switch may also be written as Nomad's are, with {@code enabled} under it. */
    private static boolean fits(Match match) {
        Class<?> type = match.option().type();
        return match.rest().isEmpty()
                || type == Map.class
                || (match.option().isSwitch() && match.rest().equalsIgnoreCase(".enabled"))
                || (Collection.class.isAssignableFrom(type)
                        && LIST_INDEX.matcher(match.rest()).matches());
    }

    /** The longest setting that the key starts with. Letter case, and what joins the words, make no difference. */
    private static Optional<Match> match(String key, List<SettingDefinition> options) {
        Map<String, SettingDefinition> byLetters = new HashMap<>();
        options.forEach(option -> byLetters.putIfAbsent(letters(option.setting()), option));
        int longest =
                2 * options.stream().mapToInt(it -> it.setting().length()).max().orElse(0);
        for (int end = Math.min(key.length(), longest); end > 0; end--) {
            if (end == key.length() || key.charAt(end) == '.' || key.charAt(end) == '[') {
                SettingDefinition option = byLetters.get(letters(key.substring(0, end)));
                if (option != null) {
                    return Optional.of(new Match(option, key.substring(end).replaceFirst("^\\.\\[", "[")));
                }
            }
        }
        return Optional.empty();
    }

    private static String letters(String name) {
        return StringUtils.deleteAny(name, "-_.").toLowerCase(Locale.ROOT);
    }

    /** Spring's reader takes Latin-1, so every other character reaches it as an escape. */
    private static List<FileSetting> readProperties(Path file, String text) throws IOException {
        StringBuilder escaped = new StringBuilder();
        text.chars().forEach(c -> escaped.append(c <= 0xFF ? Character.toString(c) : "\\u%04x".formatted(c)));
        Resource resource = new ByteArrayResource(escaped.toString().getBytes(StandardCharsets.ISO_8859_1));
        List<FileSetting> settings = new ArrayList<>();
        for (PropertySource<?> document : new PropertiesPropertySourceLoader().load(file.toString(), resource)) {
            for (String key : ((EnumerablePropertySource<?>) document).getPropertyNames()) {
                String value = String.valueOf(document.getProperty(key));
                int line = OriginLookup.getOrigin(document, key) instanceof TextResourceOrigin origin
                        ? requireNonNull(origin.getLocation()).getLine() + 1
                        : 1;
                settings.add(new FileSetting(key, value, value, file + ":" + line));
            }
        }
        return settings;
    }

    private static List<Path> agentFilesIn(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            List<Path> files = entries.filter(it -> hasExtension(it, ".hcl") || hasExtension(it, ".json"))
                    .filter(it -> !Files.isDirectory(it)
                            && !String.valueOf(it.getFileName()).startsWith(".#"))
                    .sorted()
                    .toList();
            if (files.isEmpty()) {
                throw new StartupException("the directory " + Problems.quote(directory)
                        + " holds no .hcl or .json file; name a YAML file itself");
            }
            return files;
        }
    }

    private static boolean hasExtension(Path file, String extension) {
        return file.toString().toLowerCase(Locale.ROOT).endsWith(extension);
    }
}
