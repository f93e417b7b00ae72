package dev.steppe.scheduler.store.journal.raft;

import dev.steppe.kit.trust.Secrets;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Socket;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;

/**
 * One connection between two servers, over TLS if the cluster has it. Before anything else, each end proves that it holds
 * the secret, by signing a challenge of the other's. Frames then go one way at a time: a length, a tag and the bytes.
 */
final class RaftConnection implements AutoCloseable {
    private static final int PROTOCOL = 0x5374_5201;
    private static final int MAX_FRAME_BYTES = 4 << 20;
    private static final int TOKEN_BYTES = 64;

    @SuppressWarnings("ArrayRecordComponent") // Frames are never compared.
    record Frame(int tag, byte[] body) {}

    /** A channel, because Ratis stops its threads by interrupting them, which a plain socket would ignore. */
    private final SocketChannel channel;

    private DataInputStream in = new DataInputStream(InputStream.nullInputStream());
    private DataOutputStream out = new DataOutputStream(OutputStream.nullOutputStream());
    private volatile long deadline;

    RaftConnection(SocketChannel channel, Duration timeout) {
        this.channel = channel;
        expireIn(timeout);
    }

    void connect(InetSocketAddress address, RaftOptions options) throws IOException {
        if (address.isUnresolved()) {
            throw new UnknownHostException("the name " + address.getHostString() + " does not resolve");
        }
        channel.connect(address);
        String challenges = exchangeChallenges(options, true);
        send(Secrets.derive(options.secret(), "caller " + challenges));
        if (!Secrets.equal(receive(), Secrets.derive(options.secret(), "callee " + challenges))) {
            throw new ProtocolException("its STEPPE_CLUSTER_SECRET or its --region differs from this server's");
        }
    }

    void accept(RaftOptions options) throws IOException {
        String challenges = exchangeChallenges(options, false);
        boolean proven = Secrets.equal(receive(), Secrets.derive(options.secret(), "caller " + challenges));
        send(proven ? Secrets.derive(options.secret(), "callee " + challenges) : Secrets.random());
        if (!proven) {
            throw new IOException("the caller does not hold the secret");
        }
    }

    void write(int tag, byte[] body) throws IOException {
        out.writeInt(body.length);
        out.writeByte(tag);
        out.write(body);
        out.flush();
    }

    Frame read() throws IOException {
        int length = in.readInt();
        if (length < 0 || length > MAX_FRAME_BYTES) {
            throw new IOException("a frame of " + length + " bytes is over the limit");
        }
        Frame frame = new Frame(in.readByte(), new byte[length]);
        in.readFully(frame.body());
        return frame;
    }

    /** A socket's own timeout does not cover a write to a frozen peer, so the transport closes what is overdue. */
    void expireIn(Duration timeout) {
        deadline = System.nanoTime() + timeout.toNanos();
    }

    boolean isOverdue() {
        return System.nanoTime() - deadline > 0;
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException _) {
            // Nothing is left to send.
        }
    }

    private String exchangeChallenges(RaftOptions options, boolean calling) throws IOException {
        Socket socket = channel.socket();
        socket.setTcpNoDelay(true);
        SSLContext tls = options.tls().context().orElse(null);
        if (tls != null) {
            SSLSocket secure = (SSLSocket) tls.getSocketFactory().createSocket(socket, null, socket.getPort(), true);
            secure.setUseClientMode(calling);
            secure.setNeedClientAuth(true);
            socket = secure;
        }
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
        String own = Secrets.random();
        out.writeInt(PROTOCOL);
        send(own);
        if (in.readInt() != PROTOCOL) {
            throw new ProtocolException(
                    "it does not speak this server's protocol; either all servers have --tls-dir or none");
        }
        return calling ? own + receive() : receive() + own;
    }

    private void send(String token) throws IOException {
        out.writeBytes(token);
        out.flush();
    }

    private String receive() throws IOException {
        byte[] token = new byte[TOKEN_BYTES];
        in.readFully(token);
        return new String(token, StandardCharsets.US_ASCII);
    }
}
