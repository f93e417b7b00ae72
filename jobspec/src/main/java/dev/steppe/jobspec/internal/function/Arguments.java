package dev.steppe.jobspec.internal.function;

import dev.steppe.jobspec.internal.source.Budget;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.value.Num;
import dev.steppe.jobspec.internal.value.Value;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The arguments of one call, converted on request, with what the function may use besides. */
public record Arguments(
        List<Value> values, Budget budget, @Nullable Path directory) {
    int count() {
        return values.size();
    }

    Value get(int index) {
        return values.get(index);
    }

    List<Value> from(int index) {
        return values.subList(index, values.size());
    }

    String text(int index) {
        return as(index, Value::asText);
    }

    Num number(int index) {
        return as(index, Value::asNumber);
    }

    int integer(int index) {
        return as(index, value -> value.asNumber().toInt());
    }

    int integer(int index, String what, int least, int most) {
        int number = integer(index);
        if (number < least || number > most) {
            String range = most == Integer.MAX_VALUE ? "at least " + least : "from " + least + " to " + most;
            throw HclError.of("%s must be %s, but is %d".formatted(what, range, number));
        }
        return number;
    }

    List<Value> list(int index) {
        return as(index, Value::asList);
    }

    List<String> texts(int index) {
        return as(index, value -> value.asList().stream().map(Value::asText).toList());
    }

    SortedMap<String, Value> map(int index) {
        return as(index, Value::asMap);
    }

    private <T> T as(int index, Function<Value, T> conversion) {
        try {
            return conversion.apply(values.get(index));
        } catch (HclError e) {
            throw e.in("argument " + (index + 1));
        }
    }
}
