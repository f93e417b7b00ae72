package dev.steppe.agent.driver.docker.image;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.command.CreateContainerCmd;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;

/** An image with one program, which sleeps for ever. The agent builds it, so that a group's network needs no registry. */
public final class PauseContainerImage {
    static final String REPOSITORY = "steppe-pause";
    static final String TAG = "1";
    static final String PROGRAM = "/pause";

    private static final short X86_64 = 62;
    /** {@code again: mov eax, 34 (pause); syscall; jmp again} */
    private static final String X86_64_CODE = "b8220000000f05ebf7";

    private static final short AARCH64 = 183;
    /** {@code again: mov x0..x3, 0; mov x8, 73 (ppoll); svc 0; b again} */
    private static final String AARCH64_CODE = "000080d2010080d2020080d2030080d2280980d2010000d4faffff17";

    private static final long LOAD_ADDRESS = 0x400000;
    private static final short FILE_HEADER_BYTES = 64;
    private static final short PROGRAM_HEADER_BYTES = 56;

    private PauseContainerImage() {}

    /** A container that only sleeps, of this image or of the one that the node has in its place. */
    public static CreateContainerCmd container(DockerClient docker, String image) {
        CreateContainerCmd container =
                docker.createContainerCmd(image).withUser("65534").withStopSignal("SIGKILL");
        return image.startsWith(REPOSITORY + ":") ? container.withCmd(PROGRAM) : container;
    }

    /** The image's files as a tar archive. */
    static byte[] files(String architecture) throws IOException {
        byte[] program = switch (architecture) {
            case "amd64" -> executable(X86_64, X86_64_CODE);
            case "arm64" -> executable(AARCH64, AARCH64_CODE);
            default ->
                throw new IOException("on " + architecture
                        + ", a group's network needs --docker-pause-image or --podman-pause-image");
        };
        ByteArrayOutputStream archive = new ByteArrayOutputStream();
        try (TarArchiveOutputStream tar = new TarArchiveOutputStream(archive)) {
            TarArchiveEntry entry = new TarArchiveEntry(PROGRAM);
            entry.setSize(program.length);
            entry.setMode(0755);
            tar.putArchiveEntry(entry);
            tar.write(program);
            tar.closeArchiveEntry();
        }
        return archive.toByteArray();
    }

    /** The smallest static ELF64 file: its header, one segment that is the whole file, and the code. */
    private static byte[] executable(short machine, String hexCode) {
        byte[] code = HexFormat.of().parseHex(hexCode);
        int headers = FILE_HEADER_BYTES + PROGRAM_HEADER_BYTES;
        int size = headers + code.length;
        ByteBuffer elf = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
        elf.put(new byte[] {0x7f, 'E', 'L', 'F', 2, 1, 1}).position(16); // 64 bits, little-endian, version 1
        elf.putShort((short) 2).putShort(machine).putInt(1); // an executable
        elf.putLong(LOAD_ADDRESS + headers)
                .putLong(FILE_HEADER_BYTES)
                .putLong(0)
                .putInt(0); // entry, segments, no sections
        elf.putShort(FILE_HEADER_BYTES)
                .putShort(PROGRAM_HEADER_BYTES)
                .putShort((short) 1)
                .position(FILE_HEADER_BYTES);
        elf.putInt(1).putInt(5).putLong(0).putLong(LOAD_ADDRESS).putLong(LOAD_ADDRESS); // load, to read and execute
        elf.putLong(size).putLong(size).putLong(0x10000);
        return elf.put(code).array();
    }
}
