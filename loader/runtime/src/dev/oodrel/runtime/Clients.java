package dev.oodrel.runtime;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Gives a connection from the front the address of the client that it stands for. The keeper names
 * that before it connects, from an address in 127.77/16. No header has a say, so none can be
 * forged.
 */
final class Clients {

    private static final int MOST_WAITING = 4096;
    private static final long PATIENCE_MILLIS = 1000;

    private static final Map<InetAddress, InetSocketAddress> EXPECTED = new LinkedHashMap<>();

    private Clients() {}

    static synchronized void expect(String source, String client, int port)
            throws UnknownHostException {
        EXPECTED.put(
                InetAddress.getByName(source),
                new InetSocketAddress(InetAddress.getByName(client), port));
        if (EXPECTED.size() > MOST_WAITING) { // the front gave up on it
            EXPECTED.remove(EXPECTED.keySet().iterator().next());
        }
        Clients.class.notifyAll();
    }

    static Object original(Object peer) throws InterruptedException {
        if (!(peer instanceof InetSocketAddress)) {
            return peer;
        }
        InetAddress source = ((InetSocketAddress) peer).getAddress();
        byte[] bytes = source.getAddress();
        return bytes.length == 4 && bytes[0] == 127 && bytes[1] == 77 ? await(source, peer) : peer;
    }

    /** The command is in the pipe by now, but may not have been read. */
    private static synchronized Object await(InetAddress source, Object peer)
            throws InterruptedException {
        long deadline = System.currentTimeMillis() + PATIENCE_MILLIS;
        for (long left = PATIENCE_MILLIS;
                left > 0 && !EXPECTED.containsKey(source);
                left = deadline - System.currentTimeMillis()) {
            Clients.class.wait(left);
        }
        InetSocketAddress client = EXPECTED.remove(source);
        return client == null ? peer : client;
    }
}
