package dev.steppe.gotemplate.sprig;

import static java.util.Objects.requireNonNullElse;

import com.github.zafarkhaja.semver.ParseException;
import com.github.zafarkhaja.semver.Version;
import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.TemplateFunction;
import dev.steppe.gotemplate.TemplateStruct;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** {@code semver} and {@code semverCompare}. The library's own ranges have another syntax than Sprig's, so it only orders. */
final class SemanticVersions {
    private static final int MAX_LENGTH = 1_000;
    private static final String VERSION = "v?((?:\\d++|[xX*])(?:\\.(?:\\d++|[xX*])){0,2})(-[\\w.-]++)?(\\+[\\w.-]++)?";
    private static final Pattern LOOSE_VERSION = Pattern.compile(VERSION);
    private static final Pattern COMPARISON =
            Pattern.compile("\\G[\\s,]*+(!=|>=|=>|<=|=<|~>|[=<>~^]?)\\s*+(" + VERSION + ")[\\s,]*+");
    private static final Pattern HYPHEN_RANGE = Pattern.compile("([\\w.*+-]++)\\s++-\\s++");

    private SemanticVersions() {}

    /** A version of which only the first {@code given} numbers are stated, as in {@code 1.2} or {@code 1.x}. */
    private record Partial(Version least, int given) {
        static Partial parse(String text) {
            Matcher parts = LOOSE_VERSION.matcher(text);
            if (text.length() > MAX_LENGTH || !parts.matches()) {
                throw new IllegalArgumentException("not a version");
            }
            long[] numbers = Stream.of(parts.group(1).split("\\.", -1))
                    .takeWhile(StringUtils::isNumeric)
                    .mapToLong(Long::parseLong)
                    .toArray();
            String core = LongStream.of(Arrays.copyOf(numbers, 3))
                    .mapToObj(Long::toString)
                    .collect(Collectors.joining("."));
            try {
                return new Partial(
                        Version.parse(
                                core + requireNonNullElse(parts.group(2), "") + requireNonNullElse(parts.group(3), "")),
                        numbers.length);
            } catch (ParseException e) {
                throw new IllegalArgumentException(e);
            }
        }

        /** Orders a version against all those that this one stands for. */
        int compare(Version version) {
            return given == 3 ? version.compareToIgnoreBuildMetadata(least) : compareFirst(given, version);
        }

        boolean atLeast(Version version) {
            return version.compareToIgnoreBuildMetadata(least) >= 0;
        }

        int compareFirst(int count, Version version) {
            return Arrays.compare(numbers(version), 0, count, numbers(least), 0, count);
        }

        private static long[] numbers(Version version) {
            return new long[] {version.majorVersion(), version.minorVersion(), version.patchVersion()};
        }
    }

    static TemplateStruct value(FunctionArguments maker, String text) {
        maker.budget().chargeForItems(40);
        Version version = exact(text);
        ToLongFunction<FunctionArguments> order =
                args -> Integer.signum(version.compareToIgnoreBuildMetadata(exact(args.text(0))));
        return TemplateStruct.of(
                        "*semver.Version",
                        Map.entry("Major", version.majorVersion()),
                        Map.entry("Minor", version.minorVersion()),
                        Map.entry("Patch", version.patchVersion()),
                        Map.entry("Prerelease", version.preReleaseVersion().orElse("")),
                        Map.entry("Metadata", version.buildMetadata().orElse("")),
                        Map.entry("Original", text),
                        Map.entry("String", version.toString()),
                        Map.entry("Compare", TemplateFunction.of(1, order::applyAsLong)),
                        Map.entry("LessThan", TemplateFunction.of(1, args -> order.applyAsLong(args) < 0)),
                        Map.entry("Equal", TemplateFunction.of(1, args -> order.applyAsLong(args) == 0)),
                        Map.entry("GreaterThan", TemplateFunction.of(1, args -> order.applyAsLong(args) > 0)),
                        Map.entry("IncMajor", next(version::nextMajorVersion)),
                        Map.entry("IncMinor", next(version::nextMinorVersion)),
                        Map.entry(
                                "IncPatch",
                                next(version.isPreRelease() ? version::toStableVersion : version::nextPatchVersion)))
                .printedAs(version.toString());
    }

    static boolean satisfies(FunctionArguments args) {
        if (args.text(0).length() > MAX_LENGTH) {
            throw args.error("a constraint has at most " + MAX_LENGTH + " characters");
        }
        args.budget().chargeForItems(10 + args.text(0).length());
        Version version = exact(args.text(1));
        boolean any = false;
        for (String alternative :
                HYPHEN_RANGE.matcher(args.text(0)).replaceAll(">=$1 <=").split("\\|\\|", -1)) {
            Matcher comparison = COMPARISON.matcher(alternative);
            boolean all = true;
            int end = 0;
            for (; comparison.find(); end = comparison.end()) {
                all &= holds(comparison.group(1), Partial.parse(comparison.group(2)), version);
            }
            if (end == 0 || end < alternative.length()) {
                throw args.error("the first argument is not a constraint such as \">= 1.2, < 3\"");
            }
            any |= all;
        }
        return any;
    }

    private static boolean holds(String operator, Partial bound, Version version) {
        boolean excludesOne = operator.equals("!=") && bound.given() == 3;
        if (version.isPreRelease() && !bound.least().isPreRelease() && !excludesOne) {
            return false;
        }
        int firstNotZero = bound.least().majorVersion() > 0 ? 1 : bound.least().minorVersion() > 0 ? 2 : 3;
        return switch (operator) {
            case "!=" -> bound.compare(version) != 0;
            case ">" -> bound.compare(version) > 0;
            case "<" -> !bound.atLeast(version);
            case ">=", "=>" -> bound.atLeast(version);
            case "<=", "=<" -> bound.compare(version) <= 0;
            case "~", "~>" -> bound.atLeast(version) && bound.compareFirst(Math.min(bound.given(), 2), version) == 0;
            case "^" ->
                bound.atLeast(version) && bound.compareFirst(Math.min(bound.given(), firstNotZero), version) == 0;
            default -> bound.compare(version) == 0;
        };
    }

    private static TemplateFunction next(Supplier<Version> version) {
        return TemplateFunction.of(
                0, args -> value(args, version.get().withoutBuildMetadata().toString()));
    }

    private static Version exact(String text) {
        Partial version = Partial.parse(text);
        if (version.given() == 0) {
            throw new IllegalArgumentException("a wildcard is no version");
        }
        return version.least();
    }
}
