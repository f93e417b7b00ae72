package dev.steppe.gotemplate.sprig;

import static dev.steppe.gotemplate.TemplateFunction.ANY;

import dev.steppe.gotemplate.FunctionArguments;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sprig's functions on lists. None changes its argument. */
final class SprigLists {
    private SprigLists() {}

    static void addTo(SprigFunctions sprig) {
        sprig.add("list tuple", 0, ANY, args -> new ArrayList<>(args.from(0)));
        sprig.add(
                "first mustFirst",
                1,
                args -> args.list(0).isEmpty() ? null : args.list(0).getFirst());
        sprig.add(
                "last mustLast",
                1,
                args -> args.list(0).isEmpty() ? null : args.list(0).getLast());
        sprig.add("rest mustRest", 1, args -> args.list(0).stream().skip(1).toList());
        sprig.add(
                "initial mustInitial",
                1,
                args -> args.list(0).stream()
                        .limit(Math.max(0, args.list(0).size() - 1))
                        .toList());
        sprig.add("reverse mustReverse", 1, args -> new ArrayList<>(args.list(0).reversed()));
        sprig.add(
                "append mustAppend push mustPush",
                2,
                args -> Stream.concat(args.list(0).stream(), args.from(1).stream())
                        .toList());
        sprig.add(
                "prepend mustPrepend",
                2,
                args -> Stream.concat(args.from(1).stream(), args.list(0).stream())
                        .toList());
        sprig.add(
                "concat",
                0,
                ANY,
                args -> IntStream.range(0, args.size())
                        .boxed()
                        .flatMap(i -> args.list(i).stream())
                        .toList());
        sprig.add(
                "compact mustCompact",
                1,
                args -> args.list(0).stream().filter(SprigValues::isSet).toList());
        sprig.add("has mustHas", 2, args -> args.get(1) != null && has(args, args.list(1), args.get(0)));
        sprig.add(
                "without mustWithout",
                1,
                ANY,
                args -> args.list(0).stream()
                        .filter(item -> !has(args, args.from(1), item))
                        .toList());
        sprig.add("uniq mustUniq", 1, SprigLists::unique);
        sprig.alias("slice mustSlice", "slice");
        sprig.add(
                "chunk mustChunk",
                2,
                args -> args.list(1).stream()
                        .gather(Gatherers.windowFixed(
                                Math.clamp(args.integer(0), 0, args.list(1).size() + 1)))
                        .toList());
    }

    private static boolean has(FunctionArguments args, List<?> items, @Nullable Object wanted) {
        return items.stream().anyMatch(item -> SprigValues.deepEqual(item, wanted, args.budget(), 0));
    }

    private static List<@Nullable Object> unique(FunctionArguments args) {
        List<@Nullable Object> kept = new ArrayList<>();
        for (Object item : args.list(0)) {
            if (!has(args, kept, item)) {
                kept.add(item);
            }
        }
        return kept;
    }
}
