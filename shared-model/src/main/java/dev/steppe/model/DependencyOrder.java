package dev.steppe.model;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Things in an order that puts each after those that it depends on.
 *
 * @param cycle empty, or a cycle that leaves {@code order} incomplete; it ends with the item that it begins with
 */
public record DependencyOrder<T>(List<T> order, List<T> cycle) {
    /** Covers {@code items} and all that they depend on. It uses no recursion, since a chain may be long. */
    public static <T> DependencyOrder<T> of(Collection<T> items, Function<T, Collection<T>> dependencies) {
        Set<T> done = new LinkedHashSet<>();
        SequencedSet<T> path = new LinkedHashSet<>();
        Deque<Iterator<T>> open = new ArrayDeque<>(List.of(items.iterator()));
        while (open.getLast().hasNext() || !path.isEmpty()) {
            if (!open.getLast().hasNext()) {
                open.removeLast();
                done.add(path.removeLast());
                continue;
            }
            T next = open.getLast().next();
            if (path.contains(next)) {
                Stream<T> cycle = Stream.concat(path.stream().dropWhile(it -> !it.equals(next)), Stream.of(next));
                return new DependencyOrder<>(List.copyOf(done), cycle.toList());
            }
            if (!done.contains(next)) {
                path.add(next);
                open.addLast(dependencies.apply(next).iterator());
            }
        }
        return new DependencyOrder<>(List.copyOf(done), List.of());
    }

    /** The cycle, as in {@code "a" -> "b" -> "a"}. */
    public String describeCycle() {
        return cycle.stream().map(Problems::quote).collect(Collectors.joining(" -> "));
    }
}
