//! An HTTP server on a port of its own, for one test.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

pub struct Request {
    pub method: String,
    pub path: String,
    headers: Vec<String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let headers: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let (method, path) = headers.first()?.trim_end_matches(" HTTP/1.1").split_once(' ')?;
        let (method, path) = (method.to_owned(), path.to_owned());
        let mut request = Self { method, path, headers, body: Vec::new() };
        request.body = vec![0; request.header("content-length").map_or(0, |n| n.parse().unwrap())];
        reader.read_exact(&mut request.body).ok()?;
        Some(request)
    }
}

/// The bytes of a response. Each of the `headers` ends in CRLF.
pub fn reply(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}\r\n").as_bytes(), body].concat()
}

/// Starts a server, and returns its address. An empty response is a dropped connection.
pub fn serve(respond: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, respond) = (listener.local_addr().unwrap(), Arc::new(respond));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map_while(Result::ok) {
            let respond = Arc::clone(&respond);
            std::thread::spawn(move || stream.write_all(&respond(&Request::read(&stream)?)).ok());
        }
    });
    format!("http://{address}")
}
