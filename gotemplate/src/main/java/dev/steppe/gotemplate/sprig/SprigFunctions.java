package dev.steppe.gotemplate.sprig;

import dev.steppe.gotemplate.FunctionRegistry;
import dev.steppe.gotemplate.TemplateFunction;
import java.util.stream.Stream;

/**
 * Registers Sprig's functions under their prefix. One body may have several names, separated by spaces: most
 * {@code mustX} differ from {@code x} only in how Go reports the error.
 */
public final class SprigFunctions {
    private static final String PREFIX = "sprig_";

    private final FunctionRegistry registry;

    private SprigFunctions(FunctionRegistry registry) {
        this.registry = registry;
    }

    /** Adds all that need nothing of the node. {@code registry} must have the standard functions. */
    public static void addTo(FunctionRegistry registry) {
        SprigFunctions sprig = new SprigFunctions(registry);
        SprigStrings.addTo(sprig);
        SprigNumbers.addTo(sprig);
        SprigLists.addTo(sprig);
        SprigDictionaries.addTo(sprig);
        SprigValues.addTo(sprig);
        SprigDates.addTo(sprig);
        SprigPathsAndUrls.addTo(sprig);
        SprigRandom.addTo(sprig);
        SprigCrypto.addTo(sprig);
        sprig.add("semver", 1, args -> SemanticVersions.value(args, args.text(0)));
        sprig.add("semverCompare", 2, SemanticVersions::satisfies);
    }

    void add(String names, int arguments, TemplateFunction.Body body) {
        add(names, arguments, arguments, body);
    }

    void add(String names, int min, int max, TemplateFunction.Body body) {
        Stream.of(names.split(" ", -1)).forEach(name -> registry.add(PREFIX + name, min, max, body));
    }

    void alias(String names, String standardName) {
        Stream.of(names.split(" ", -1)).forEach(name -> registry.alias(PREFIX + name, standardName));
    }
}
