package dev.steppe.agent.workspace;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.invoke.MethodHandle;
import java.util.ArrayList;
import java.util.List;

/** Calls the C library, for what Java's file API lacks. */
final class Libc {
    private Libc() {}

    @SuppressWarnings("restricted")
    static MethodHandle link(String name, MemoryLayout... parameters) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().findOrThrow(name), FunctionDescriptor.of(JAVA_INT, parameters));
    }

    /** Returns whether the function succeeded. */
    static boolean call(MethodHandle function, Object... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            List<Object> values = new ArrayList<>();
            for (Object argument : arguments) {
                values.add(argument instanceof String text ? arena.allocateFrom(text) : argument);
            }
            return (int) function.invokeWithArguments(values) == 0;
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call the C library", e);
        }
    }
}
