package dev.steppe.gotemplate;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Functions on lists and maps. */
public final class CollectionFunctions {
    private CollectionFunctions() {}

    static void addTo(FunctionRegistry functions) {
        functions.add("contains", 2, args -> contains(args, 1, args.get(0)));
        functions.add("in", 2, args -> contains(args, 0, args.get(1)));
        functions.add(
                "containsAll", 2, args -> countContained(args) == args.list(0).size());
        functions.add("containsAny", 2, args -> countContained(args) > 0);
        functions.add("containsNone", 2, args -> countContained(args) == 0);
        functions.add(
                "containsNotAll", 2, args -> countContained(args) < args.list(0).size());
        functions.add("byTag", 1, CollectionFunctions::byTag);
        functions.add("byMeta", 2, CollectionFunctions::byMeta);
        functions.add("mergeMap", 2, args -> merge(args, false));
        functions.add("mergeMapWithOverride", 2, args -> merge(args, true));
        functions.add("byKey", 1, CollectionFunctions::byKey);
        functions.add("explode", 1, args -> explode(args, pairs(args)));
        functions.add("explodeMap", 1, args -> explode(args, args.map(0)));
    }

    private static boolean contains(FunctionArguments args, int container, @Nullable Object wanted) {
        if (TemplateValueOperations.scalar(args.get(container)) instanceof String text) {
            return TemplateValueOperations.scalar(wanted) instanceof String part
                    && TextFunctions.contains(args, text, part);
        }
        return args.get(container) != null && contains(args, args.list(container), wanted);
    }

    private static boolean contains(FunctionArguments args, List<?> items, @Nullable Object wanted) {
        args.budget()
                .charge(items.size()
                        * (TemplateValueOperations.scalar(wanted) instanceof String text
                                ? 1L + text.length() / 16
                                : 1L));
        return items.stream().anyMatch(item -> TemplateValueOperations.same(item, wanted));
    }

    private static long countContained(FunctionArguments args) {
        return args.list(0).stream().filter(wanted -> contains(args, 1, wanted)).count();
    }

    /** Groups services by the values of some keys of their meta. {@code key|int} pads a number, so that it sorts. */
    private static GoTypedMap byMeta(FunctionArguments args) {
        List<String> keys = TextFunctions.split(args, ",", args.text(0));
        SortedMap<String, List<@Nullable Object>> groups = new TreeMap<>();
        for (Object service : args.list(1)) {
            Map<String, ?> meta = TemplateValueOperations.asMap(
                    TemplateValueOperations.member(service, "ServiceMeta", true, args.host()));
            args.budget().chargeForItems(keys.size() + args.text(0).length() / 16L);
            String group = TextFunctions.join(
                    "_",
                    keys.stream()
                            .map(key -> metaValue(requireNonNullElse(meta, Map.of()), key))
                            .toList());
            args.budget().chargeForValue(group);
            groups.computeIfAbsent(group, _ -> new ArrayList<>()).add(service);
        }
        return new GoTypedMap(groups, List.of(), Map.of());
    }

    private static String metaValue(Map<String, ?> meta, String key) {
        String name = key.replaceFirst("\\|int$", "");
        String value = Objects.toString(meta.get(name), "");
        if (!name.equals(key)) {
            return String.format(Locale.ROOT, "%05d", value.isEmpty() ? 0 : Long.parseLong(value));
        }
        return value.isEmpty() ? "_no_" + name + "_" : value;
    }

    /** Merges the other arguments into the first, and nested maps likewise. An empty value gives way to any other. */
    public static Map<String, @Nullable Object> merge(FunctionArguments args, boolean overwrites) {
        for (int i = 1; i < args.size(); i++) {
            merge(args.mutableMap(0), args.map(i), overwrites, args.budget(), 0);
        }
        return args.mutableMap(0);
    }

    @SuppressWarnings("unchecked") // every map in a template has string keys
    private static void merge(
            Map<String, @Nullable Object> into,
            Map<String, ?> from,
            boolean overwrites,
            TemplateRenderBudget budget,
            int depth) {
        TemplateRenderBudget.requireDepth(depth);
        budget.chargeForItems(from.size());
        new TreeMap<String, @Nullable Object>(from).forEach((key, value) -> {
            Map<String, ?> nested = TemplateValueOperations.asMap(value);
            if (nested != null && into.get(key) instanceof TreeMap<?, ?> existing) {
                merge((Map<String, @Nullable Object>) existing, nested, overwrites, budget, depth + 1);
            } else if (overwrites || !TemplateValueOperations.isTrue(into.get(key))) {
                into.put(key, value);
            }
        });
    }

    private static GoTypedMap byTag(FunctionArguments args) {
        SortedMap<String, List<@Nullable Object>> groups = new TreeMap<>();
        for (Object service : args.list(0)) {
            for (Object tag :
                    TemplateValueOperations.list(TemplateValueOperations.member(service, "Tags", true, args.host()))) {
                args.budget().chargeStep();
                groups.computeIfAbsent(GoValuePrinter.print(tag), _ -> new ArrayList<>())
                        .add(service);
            }
        }
        return new GoTypedMap(groups, List.of(), Map.of());
    }

    /** Groups key pairs by the first segment of their keys, and removes that segment from each key. */
    private static GoTypedMap byKey(FunctionArguments args) {
        SortedMap<String, List<TemplateStruct>> groups = new TreeMap<>();
        for (Object item : args.list(0)) {
            String[] segments = GoValuePrinter.print(TemplateValueOperations.member(item, "Key", true, args.host()))
                    .split("/", 2);
            if (segments.length == 2 && item instanceof TemplateStruct pair) {
                Map<String, Object> members = new LinkedHashMap<>(pair.members());
                members.put("Key", segments[1]);
                groups.computeIfAbsent(segments[0], _ -> new ArrayList<>())
                        .add(new TemplateStruct(pair.type(), members, null));
            }
        }
        return new GoTypedMap(groups, List.of(), Map.of());
    }

    private static Map<String, @Nullable Object> pairs(FunctionArguments args) {
        Map<String, @Nullable Object> pairs = new TreeMap<>();
        for (Object pair : args.list(0)) {
            pairs.put(
                    GoValuePrinter.print(TemplateValueOperations.member(pair, "Key", true, args.host())),
                    TemplateValueOperations.member(pair, "Value", true, args.host()));
        }
        return pairs;
    }

    /** Turns {@code a/b: x} into {@code a: {b: x}}. */
    private static Map<String, @Nullable Object> explode(FunctionArguments args, Map<String, ?> flat) {
        Map<String, @Nullable Object> root = new TreeMap<>();
        for (Map.Entry<String, ?> entry : flat.entrySet()) {
            List<String> segments = TextFunctions.split(args, "/", entry.getKey());
            args.budget().chargeForValue(entry.getKey());
            args.budget().chargeForValue(segments);
            Map<String, @Nullable Object> level = root;
            for (String segment : segments.subList(0, segments.size() - 1)) {
                level = TemplateScratchStore.mapAt(args, level, segment);
            }
            level.put(segments.getLast(), entry.getValue());
        }
        return root;
    }
}
