package dev.oodrel.runtime;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Has the clients leave this JVM, each at a moment when that loses nothing. */
final class Drain {

    /** What a web server must offer to be drained. */
    interface Server {
        /** While it drains, each answer says that its connection will close. */
        void setDraining(boolean draining) throws Exception;

        List<Object> connections() throws Exception;

        /** Sends HTTP/2's GOAWAY if that is due, and returns 0 unless the connection is idle. */
        long millisIdle(Object connection) throws Exception;

        void close(Object connection);
    }

    /** Closing can cross a request. Pooling clients check a connection that has idled for 2 s. */
    private static final long IDLE_MILLIS = 3000;

    private static final long SWEEP_MILLIS = 20;

    private static final List<Server> SERVERS = new CopyOnWriteArrayList<>();

    static volatile boolean draining;
    private static long order;
    private static String wanted = "serve";
    private static boolean begun;

    private Drain() {}

    static void add(Server server) {
        SERVERS.add(server);
    }

    /** Traffic is "serve", "drain", or "cut", which first ends whatever is still open. */
    static synchronized void want(long number, String traffic) {
        order = number;
        wanted = traffic;
        if (!begun) {
            begun = true;
            Channel.daemon("oodrel-drain", Drain::follow);
        }
        Drain.class.notifyAll();
    }

    private static void follow() {
        long obeyed = 0;
        int reported = -1;
        try {
            while (true) {
                long number;
                String traffic;
                synchronized (Drain.class) {
                    if (order == obeyed) {
                        Drain.class.wait(draining ? SWEEP_MILLIS : 0);
                    }
                    number = order;
                    traffic = wanted;
                }
                setDraining(!traffic.equals("serve"));
                int open = draining ? sweep(number != obeyed && traffic.equals("cut")) : 0;
                // Only whether there are any matters, and a standby is probed for hours.
                if (number != obeyed || (open == 0) != (reported == 0)) {
                    Channel.report("traffic_order", number, "connections", open);
                }
                obeyed = number;
                reported = open;
            }
        } catch (Exception | LinkageError e) {
            Channel.problem("draining", e);
        }
    }

    private static void setDraining(boolean on) throws Exception {
        if (on != draining) {
            draining = on;
            for (Server server : SERVERS) {
                server.setDraining(on);
            }
        }
    }

    private static int sweep(boolean cut) throws Exception {
        int open = 0;
        for (Server server : SERVERS) {
            for (Object connection : server.connections()) {
                if (cut || server.millisIdle(connection) >= IDLE_MILLIS) {
                    server.close(connection);
                }
                open++;
            }
        }
        return open;
    }
}
