package dev.steppe.gotemplate.sprig;

import static dev.steppe.gotemplate.TemplateFunction.ANY;

import dev.steppe.gotemplate.CollectionFunctions;
import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.TemplateValueOperations;
import java.util.ArrayList;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Sprig's functions on maps. {@code set}, {@code unset} and the merges change their first argument. */
final class SprigDictionaries {
    private SprigDictionaries() {}

    static void addTo(SprigFunctions sprig) {
        sprig.add("dict", 0, ANY, SprigDictionaries::dictionary);
        sprig.add("hasKey", 2, args -> args.lookupMap(0).containsKey(args.text(1)));
        sprig.add(
                "get",
                2,
                args -> args.lookupMap(0).containsKey(args.text(1))
                        ? args.lookupMap(0).get(args.text(1))
                        : "");
        sprig.add("set", 3, args -> {
            args.mutableMap(0).put(args.text(1), args.get(2));
            return args.get(0);
        });
        sprig.add("unset", 2, args -> {
            args.mutableMap(0).remove(args.text(1));
            return args.get(0);
        });
        sprig.add(
                "keys",
                0,
                ANY,
                args -> IntStream.range(0, args.size())
                        .boxed()
                        .flatMap(i -> args.map(i).keySet().stream())
                        .toList());
        sprig.add("values", 1, args -> new ArrayList<>(args.map(0).values()));
        sprig.add(
                "pluck",
                1,
                ANY,
                args -> IntStream.range(1, args.size())
                        .filter(i -> args.lookupMap(i).containsKey(args.text(0)))
                        .mapToObj(i -> args.lookupMap(i).get(args.text(0)))
                        .toList());
        sprig.add("pick", 1, ANY, args -> select(args, true));
        sprig.add("omit", 1, ANY, args -> select(args, false));
        sprig.add("dig", 3, ANY, SprigDictionaries::dig);
        sprig.add("merge mustMerge", 1, ANY, args -> CollectionFunctions.merge(args, false));
        sprig.add("mergeOverwrite mustMergeOverwrite", 1, ANY, args -> CollectionFunctions.merge(args, true));
    }

    private static Map<String, @Nullable Object> dictionary(FunctionArguments args) {
        Map<String, @Nullable Object> map = new TreeMap<>();
        for (int i = 0; i < args.size(); i += 2) {
            String key = args.printed(i);
            args.budget().chargeForValue(key);
            map.put(key, i + 1 < args.size() ? args.get(i + 1) : "");
        }
        return map;
    }

    private static Map<String, @Nullable Object> select(FunctionArguments args, boolean keepsNamed) {
        Set<String> named = IntStream.range(1, args.size()).mapToObj(args::text).collect(Collectors.toSet());
        Map<String, @Nullable Object> selected = new TreeMap<>(args.map(0));
        selected.keySet().removeIf(key -> named.contains(key) != keepsNamed);
        return selected;
    }

    /** The arguments are keys, then a default, then the map. */
    private static @Nullable Object dig(FunctionArguments args) {
        Object value = args.lookupMap(args.size() - 1);
        for (int i = 0; i < args.size() - 2; i++) {
            Map<String, ?> map = TemplateValueOperations.asMap(value);
            if (map == null || !map.containsKey(args.text(i))) {
                return args.get(args.size() - 2);
            }
            value = map.get(args.text(i));
        }
        return value;
    }
}
