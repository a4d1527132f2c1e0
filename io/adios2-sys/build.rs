//! Finds ADIOS2, links it and generates the bindings, if the feature `link` is on.

fn main() {
    println!("cargo::rerun-if-changed=include");
    #[cfg(feature = "link")]
    if let Err(error) = link::run() {
        println!("cargo::error={error}");
    }
}

#[cfg(feature = "link")]
mod link {
    use std::env::{self, consts};
    use std::error::Error;
    use std::path::{Path, PathBuf};

    const WITH_MPI: bool = cfg!(feature = "mpi");
    const HEADER: &str = "adios2_c.h";

    struct Installation {
        include: PathBuf,
        lib: PathBuf,
    }

    pub fn run() -> Result<(), Box<dyn Error>> {
        let Installation { include, lib } = find()?;
        println!("cargo::rustc-link-search=native={}", lib.display());
        if WITH_MPI {
            if !has_library(&lib, "adios2_c_mpi") {
                return Err(format!("the ADIOS2 in {} lacks MPI; set ADIOS2_DIR to one with it", lib.display()).into());
            }
            println!("cargo::rustc-link-lib=adios2_c_mpi");
        }
        println!("cargo::rustc-link-lib=adios2_c");

        println!("cargo::rerun-if-changed={}", include.join("adios2/common/ADIOSConfig.h").display());
        bindgen::builder()
            .header(include.join(HEADER).to_string_lossy())
            .clang_args(["-Iinclude", &format!("-I{}", include.display())])
            .clang_arg(format!("-DADIOS2_USE_MPI={}", u8::from(WITH_MPI)))
            .allowlist_item("adios2_.*|ADIOS2_VERSION_.*")
            .blocklist_type("MPI_Comm|replaced_in_rust")
            .prepend_enum_name(false)
            .generate_cstr(true)
            .generate()?
            .write_to_file(Path::new(&env::var("OUT_DIR")?).join("bindings.rs"))?;
        Ok(())
    }

    fn find() -> Result<Installation, String> {
        let prefixes: Vec<PathBuf> = match variable("ADIOS2_DIR").or_else(|| variable("ADIOS2_ROOT")) {
            // By CMake's custom the variable may name PREFIX/lib/cmake/adios2.
            Some(dir) if dir.ends_with("cmake/adios2") => dir.ancestors().skip(3).take(2).map(Into::into).collect(),
            Some(dir) => vec![dir],
            None => variable("CONDA_PREFIX").into_iter().chain(["/usr/local".into(), "/usr".into()]).collect(),
        };
        prefixes.iter().find_map(|prefix| under(prefix)).ok_or_else(|| {
            format!(
                "no ADIOS2 (include/{HEADER} and a shared adios2_c library) under {prefixes:?}; \
                 build with `./x build`, which installs it, or set ADIOS2_DIR to its prefix"
            )
        })
    }

    fn under(prefix: &Path) -> Option<Installation> {
        let multiarch = format!("lib/{}-linux-gnu", consts::ARCH);
        let folders = ["lib", "lib64", &multiarch].map(|name| prefix.join(name));
        let lib = folders.into_iter().find(|lib| has_library(lib, "adios2_c"))?;
        let include = prefix.join("include");
        include.join(HEADER).exists().then_some(Installation { include, lib })
    }

    fn has_library(lib: &Path, name: &str) -> bool {
        lib.join(format!("{}{name}{}", consts::DLL_PREFIX, consts::DLL_SUFFIX)).exists()
    }

    fn variable(name: &str) -> Option<PathBuf> {
        println!("cargo::rerun-if-env-changed={name}");
        env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
    }
}
