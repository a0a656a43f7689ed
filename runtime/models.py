from tenants.discovery import subject_modules

subject_modules("runtime", "models")
