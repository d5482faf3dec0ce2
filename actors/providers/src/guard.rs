//! The outbound guard. It resolves a name itself and connects only to the addresses that it has
//! checked, so a name cannot be public when checked and private when used. It follows no redirect
//! and uses no proxy, since either would choose the address in its place.

use std::{
    net::{IpAddr, Ipv4Addr},
    str::FromStr,
    sync::{Arc, LazyLock, OnceLock},
    time::Duration,
};

use ipnet::IpNet;
use reqwest::{
    Client, RequestBuilder,
    dns::{Addrs, Name, Resolve, Resolving},
    redirect,
};
use url::{Host, Url};

/// From IANA's special-purpose registries: all that is not globally reachable, multicast, and the
/// IPv6 ranges that tunnel to IPv4.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
        192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
        ::/3 2001::/23 2001:db8::/32 2002::/16 3fff::/20 4000::/2 8000::/1";
    ranges.split_whitespace().filter_map(|range| range.parse().ok()).collect()
});

#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0} is a private address. The operator can allow it with PLENUM_ALLOW_HOSTS.")]
    Private(String),
    #[error("The address must begin with https:// or http://, and hold no user name or password.")]
    NotHttp,
    #[error("Plenum cannot make requests: {0}.")]
    NoClient(String),
}

/// The private names, addresses and ranges that the operator allows.
#[derive(Clone, Debug, Default)]
pub struct AllowedHosts {
    names: Vec<String>,
    ranges: Vec<IpNet>,
}

impl FromStr for AllowedHosts {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut allowed = Self::default();
        for entry in list.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            match (entry.parse().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)), Host::parse(entry)) {
                (Ok(range), _) => allowed.ranges.push(range),
                (_, Ok(Host::Domain(name))) if !name.contains('*') => allowed.names.push(name),
                _ => return Err(format!("`{entry}` is not a host name, an address or a range such as 10.0.0.0/8")),
            }
        }
        Ok(allowed)
    }
}

#[derive(Clone)]
struct Policy {
    allowed: Arc<AllowedHosts>,
    loopback: bool,
}

impl Policy {
    fn permits(&self, address: IpAddr) -> bool {
        let address = match address.to_canonical() {
            // NAT64's well-known prefix, with an IPv4 address as its last 32 bits.
            IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
                Ipv4Addr::from(v6.to_bits() as u32).into()
            }
            other => other,
        };
        let within = |ranges: &[IpNet]| ranges.iter().any(|range| range.contains(&address));
        !within(&NOT_PUBLIC) || within(&self.allowed.ranges) || (self.loopback && address.is_loopback())
    }
}

impl Resolve for Policy {
    fn resolve(&self, name: Name) -> Resolving {
        let policy = self.clone();
        Box::pin(async move {
            let name = name.as_str();
            let named = policy.allowed.names.iter().any(|allowed| allowed == name);
            let found = tokio::net::lookup_host((name, 0)).await?;
            let permitted: Vec<_> = found.filter(|address| named || policy.permits(address.ip())).collect();
            if permitted.is_empty() {
                Err(Refusal::Private(name.into()).into())
            } else {
                Ok(Box::new(permitted.into_iter()) as Addrs)
            }
        })
    }
}

pub struct Guard {
    allowed: Arc<AllowedHosts>,
    /// Without loopback and with it. Each has its own connections, and is made on first use.
    clients: [OnceLock<Result<Client, Refusal>>; 2],
}

impl Guard {
    pub fn new(allowed: AllowedHosts) -> Self {
        Self { allowed: Arc::new(allowed), clients: Default::default() }
    }

    fn policy(&self, loopback: bool) -> Policy {
        Policy { allowed: self.allowed.clone(), loopback }
    }

    /// Checks all that can be known without resolving a name.
    pub fn check(&self, url: &str, loopback: bool) -> Result<Url, Refusal> {
        let url = Url::parse(url).map_err(|_| Refusal::NotHttp)?;
        let address = match url.host() {
            _ if !matches!(url.scheme(), "http" | "https") || url.authority().contains('@') => {
                return Err(Refusal::NotHttp);
            }
            Some(Host::Ipv4(address)) => IpAddr::from(address),
            Some(Host::Ipv6(address)) => IpAddr::from(address),
            _ => return Ok(url),
        };
        if self.policy(loopback).permits(address) { Ok(url) } else { Err(Refusal::Private(address.to_string())) }
    }

    /// If the name turns out to be private, sending fails with a [`Refusal`] among its causes.
    pub fn post(&self, url: &str, loopback: bool) -> Result<RequestBuilder, Refusal> {
        let url = self.check(url, loopback)?;
        let client = self.clients[usize::from(loopback)].get_or_init(|| {
            let builder =
                Client::builder().dns_resolver(self.policy(loopback)).redirect(redirect::Policy::none()).no_proxy();
            let builder = builder
                .connect_timeout(Duration::from_secs(10))
                .user_agent(concat!("plenum/", env!("CARGO_PKG_VERSION")));
            builder.build().map_err(|error| Refusal::NoClient(error.to_string()))
        });
        Ok(client.clone()?.post(url))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `check` opens no connection.
    fn passes(allowed: &str, host: &str, loopback: bool) -> bool {
        Guard::new(allowed.parse().unwrap()).check(&format!("http://{host}/v1"), loopback).is_ok()
    }

    #[test]
    fn private_addresses_are_refused_however_they_are_spelled() {
        let v4 = [
            "127.0.0.1",
            "2130706433",
            "0x7f.1",
            "0.0.0.0",
            "10.1.2.3",
            "169.254.0.1",
            "100.64.0.1",
            "255.255.255.255",
        ];
        let v6 = ["[::1]", "[::]", "[::ffff:10.0.0.1]", "[64:ff9b::a00:1]", "[2002:a00:1::]", "[fd00::1]", "[fe80::1]"];
        for host in v4.into_iter().chain(v6).chain(["user:password@example.com"]) {
            assert!(!passes("", host, false), "{host}");
        }
        assert!(["93.184.215.14", "[2606:4700::1]", "example.com"].into_iter().all(|host| passes("", host, false)));
    }

    #[test]
    fn an_exception_covers_only_what_it_names() {
        assert!(passes("10.1.0.0/16, ::1", "10.1.2.3", false) && !passes("10.1.0.0/16", "10.2.0.1", false));
        assert!(passes("", "127.0.0.1", true) && !passes("", "192.168.0.2", true));
        assert!("http://host".parse::<AllowedHosts>().is_err());
    }
}
