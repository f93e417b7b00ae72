package dev.steppe.scheduler.simulation;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.constant.ConstantDescs;
import java.util.Optional;
import java.util.function.LongFunction;

/** A second copy of the scheduler's classes, in which one real check always gives the same answer. */
final class FaultPlantingClassLoader extends ClassLoader {
    private static final String SCHEDULER = "dev.steppe.scheduler.";

    private final String victim;
    private final String method;
    private final boolean answer;

    /** @param victim a class's name below the scheduler's package */
    FaultPlantingClassLoader(String victim, String method, boolean answer) {
        super(FaultPlantingClassLoader.class.getClassLoader());
        this.victim = SCHEDULER + victim;
        this.method = method;
        this.answer = answer;
    }

    /** From a seed to how the faulty scheduler's simulation fails. */
    @SuppressWarnings("unchecked") // the same class as here, from another loader
    LongFunction<Optional<String>> failures() throws ReflectiveOperationException {
        return (LongFunction<Optional<String>>)
                loadClass(Failures.class.getName()).getConstructor().newInstance();
    }

    public record Failures() implements LongFunction<Optional<String>> {
        @Override
        public Optional<String> apply(long seed) {
            return new Simulation(seed, plan -> plan).withDevices().failure();
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> known = name.startsWith(SCHEDULER) ? findLoadedClass(name) : super.loadClass(name, resolve);
        if (known != null) {
            return known;
        }
        try (InputStream file = getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (file == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] code = name.equals(victim) ? planted(file.readAllBytes()) : file.readAllBytes();
            return defineClass(name, code, 0, code.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private byte[] planted(byte[] code) {
        ClassModel original = ClassFile.of().parse(code);
        if (original.methods().stream().noneMatch(this::isTheCheck)) {
            throw new NoSuchMethodError(victim + "." + method);
        }
        MethodTransform constant = (builder, part) -> {
            if (part instanceof CodeModel) {
                builder.withCode(body -> body.loadConstant(answer ? 1 : 0).ireturn());
            } else {
                builder.with(part);
            }
        };
        return ClassFile.of().transformClass(original, ClassTransform.transformingMethods(this::isTheCheck, constant));
    }

    private boolean isTheCheck(MethodModel it) {
        return it.methodName().equalsString(method)
                && it.methodTypeSymbol().returnType().equals(ConstantDescs.CD_boolean);
    }
}
