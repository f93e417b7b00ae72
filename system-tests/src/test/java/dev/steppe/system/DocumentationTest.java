package dev.steppe.system;

import static dev.steppe.system.harness.ProcessSandbox.ROOT;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The links and class names in the Markdown files lead somewhere. */
class DocumentationTest {
    private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?!\\w+:)([^)\\s]+)\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");

    /** Such as {@code `Task`}, {@code `@Flag`} or {@code `Command.decide`}. */
    private static final Pattern CLASS_NAME = Pattern.compile("`@?([A-Z][a-z]\\w*(?:\\.\\w+)?)`");

    /** Fields of the API's JSON, and Spring's annotations. */
    private static final Set<String> NOT_OUR_CLASSES = Set.of(
            "AllocModifyIndex",
            "Host",
            "HttpClient",
            "HttpURLConnection",
            "JobModifyIndex",
            "KillTimeout",
            "Complete",
            "Failed",
            "Lost",
            "JsonTypeName",
            "RestController");

    private static final List<Path> FILES = filesUnder(ROOT).toList();

    @Test
    void everyRelativeLinkAndAnchorResolves() {
        List<Path> pages = endingIn(".md").toList();

        assertThat(pages).contains(ROOT.resolve("README.md"), ROOT.resolve("docs/learning/concepts.md"));
        assertThat(pages.stream()
                        .flatMap(page -> find(RELATIVE_LINK, page)
                                .filter(link -> !resolves(page, link))
                                .map(link -> ROOT.relativize(page) + ": " + link)))
                .isEmpty();
    }

    @Test
    void theReadmeListsEveryPageOfTheManual() {
        assertThat(find(RELATIVE_LINK, ROOT.resolve("README.md")).map(ROOT::resolve))
                .containsAll(endingIn(".md")
                        .filter(page -> page.startsWith(ROOT.resolve("docs")))
                        .toList());
    }

    @Test
    void theManualNeverAsksForTheNomadCommand() {
        Pattern invocation = Pattern.compile("(?m)(^|[`|(&$] ?)nomad [a-z]+.*");
        assertThat(endingIn(".md")
                        .filter(page -> page.startsWith(ROOT.resolve("docs")) || page.endsWith("README.md"))
                        .flatMap(page -> invocation
                                .matcher(read(page))
                                .results()
                                .map(it -> ROOT.relativize(page) + ": " + it.group())))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"docs/architecture.md", "CONTRIBUTING.md", "docs/testing.md"})
    void everyClassAndMemberThatIsNamedExists(String page) {
        Map<String, List<Path>> sources =
                endingIn(".java").collect(groupingBy(file -> file.getFileName().toString()));
        List<String> names = find(CLASS_NAME, ROOT.resolve(page))
                .filter(name -> !NOT_OUR_CLASSES.contains(name))
                .toList();

        assertThat(names).isNotEmpty();
        assertThat(names.stream().filter(name -> !isDeclared(name, sources))).isEmpty();
    }

    private static boolean isDeclared(String name, Map<String, List<Path>> sources) {
        String[] parts = name.split("\\.", -1);
        Pattern declaration = Pattern.compile("[\\w>] " + parts[parts.length - 1] + " *[({=,)]");
        return sources.getOrDefault(parts[0] + ".java", List.of()).stream()
                .anyMatch(file ->
                        parts.length == 1 || declaration.matcher(read(file)).find());
    }

    private static boolean resolves(Path page, String link) {
        String[] parts = link.split("#", 2);
        Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
        return Files.exists(target)
                && (parts.length == 1
                        || find(HEADING, target)
                                .map(DocumentationTest::anchorOf)
                                .anyMatch(parts[1]::equals));
    }

    /** As GitHub makes it. */
    private static String anchorOf(String heading) {
        return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
    }

    /** The first group of each match, outside the page's code blocks. */
    private static Stream<String> find(Pattern pattern, Path page) {
        return pattern.matcher(read(page).replaceAll("(?s)```.*?```", ""))
                .results()
                .map(match -> match.group(1));
    }

    private static Stream<Path> endingIn(String suffix) {
        return FILES.stream().filter(file -> file.toString().endsWith(suffix));
    }

    private static Stream<Path> filesUnder(Path directory) {
        return Stream.of(directory.toFile().listFiles())
                .filter(file ->
                        !file.isHidden() && !Set.of("target", "node_modules").contains(file.getName()))
                .flatMap(file -> file.isDirectory() ? filesUnder(file.toPath()) : Stream.of(file.toPath()));
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
