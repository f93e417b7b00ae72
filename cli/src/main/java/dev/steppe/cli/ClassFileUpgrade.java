package dev.steppe.cli;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * Rewrites the classes in picocli's jar in Java 8's format, with the same code. It is built for Java 5, and the JDK keeps such
 * classes, and whatever uses them, out of a start-up cache. That would make every command half as slow again.
 */
final class ClassFileUpgrade {
    private ClassFileUpgrade() {}

    public static void main(String[] args) throws IOException {
        ClassFile classFiles = ClassFile.of(ClassFile.StackMapsOption.GENERATE_STACK_MAPS);
        ClassTransform version = (upgraded, part) -> upgraded.with(
                part instanceof ClassFileVersion ? ClassFileVersion.of(ClassFile.JAVA_8_VERSION, 0) : part);
        // Passing through each method's code is what gives it a stack map.
        ClassTransform upgrade = version.andThen(ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL));
        try (FileSystem jar = FileSystems.newFileSystem(Path.of(args[0]));
                Stream<Path> files = Files.walk(jar.getPath("/picocli"))) {
            for (Path file :
                    files.filter(it -> it.toString().endsWith(".class")).toList()) {
                Files.write(file, classFiles.transformClass(classFiles.parse(file), upgrade));
            }
        }
    }
}
