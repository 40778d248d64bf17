package dev.oodrel.runtime;

import java.nio.channels.SelectionKey;
import java.util.List;

/** One connector of Tomcat 9, 10 or 11. */
final class TomcatServer implements Drain.Server {

    private final Object protocol;
    private Object keepAliveRequests;

    TomcatServer(Object protocol) {
        this.protocol = protocol;
    }

    /**
     * A filter's "Connection: close" would also end chunking, which some clients take for a fault.
     */
    @Override
    public void setDraining(boolean draining) {
        if (draining) {
            keepAliveRequests = Reflect.call(protocol, "getMaxKeepAliveRequests");
        }
        Reflect.call(
                protocol, "setMaxKeepAliveRequests", draining ? (Object) 1 : keepAliveRequests);
    }

    @Override
    public List<Object> connections() {
        return Reflect.list(Reflect.call(protocol, "getEndpoint"), "getConnections");
    }

    @Override
    public long millisIdle(Object socket) throws IllegalAccessException {
        // A stream, a WebSocket and HTTP/2 keep their processor. Only the last minds a pause.
        Object processor = Reflect.call(socket, "getCurrentProcessor");
        if (processor != null) {
            Reflect.call(processor, "pause");
            return 0;
        }
        boolean awaitsBytes =
                ((Integer) Reflect.call(socket, "interestOps") & SelectionKey.OP_READ) != 0;
        if (!awaitsBytes || (Boolean) Reflect.get(socket, "readBlocking")) {
            return 0;
        }
        long last =
                Math.max(
                        (Long) Reflect.call(socket, "getLastRead"),
                        (Long) Reflect.call(socket, "getLastWrite"));
        return System.currentTimeMillis() - last;
    }

    @Override
    public void close(Object socket) {
        Reflect.call(socket, "close");
    }
}
