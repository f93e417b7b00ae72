package dev.steppe.jobspec.internal.function;

import static java.util.Objects.requireNonNull;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.value.Value;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The functions, by name. They are put together on first use, since nine job files in ten call none. */
public final class Library {
    public static final int ANY_NUMBER = Integer.MAX_VALUE;
    private static final Library STANDARD = new Library();

    private record Definition(int least, int most, Function<Arguments, Value> body) {}

    private final Map<String, Definition> definitions = new HashMap<>();

    private Library() {
        CollectionFunctions.addTo(this);
        CryptoFunctions.addTo(this);
        EncodingFunctions.addTo(this);
        FileFunctions.addTo(this);
        Formatter.addTo(this);
        NetworkFunctions.addTo(this);
        NumberFunctions.addTo(this);
        RegexReplace.addTo(this);
        StringFunctions.addTo(this);
        TimeFunctions.addTo(this);
    }

    public static Library standard() {
        return STANDARD;
    }

    public static void requireCount(int count, int least, int most) {
        if (count < least || count > most) {
            String range = least == most ? "" : most == ANY_NUMBER ? " or more" : " to " + most;
            throw HclError.of(
                    "expected %d%s argument%s, but got %d".formatted(least, range, most == 1 ? "" : "s", count));
        }
    }

    public Set<String> names() {
        return Collections.unmodifiableSet(definitions.keySet());
    }

    public Value call(String name, Arguments arguments) {
        Definition definition = requireNonNull(definitions.get(name));
        requireCount(arguments.count(), definition.least(), definition.most());
        return definition.body().apply(arguments);
    }

    void add(String name, int least, int most, Function<Arguments, Value> body) {
        definitions.put(name, new Definition(least, most, body));
    }

    void add(String name, int count, Function<Arguments, Value> body) {
        add(name, count, count, body);
    }

    void addText(String name, int count, Function<Arguments, String> body) {
        add(name, count, body.andThen(Value::of));
    }

    void addText(String name, UnaryOperator<String> body) {
        addText(name, 1, arguments -> body.apply(arguments.text(0)));
    }
}
