; Inno Setup 6.3 or newer wraps the Windows bundle. `python -m installer.bundle` gives Version, Out and Work.
[Setup]
AppId=BodyScan
AppName=BodyScan
AppVersion={#Version}
DefaultDirName={autopf}\BodyScan
DisableProgramGroupPage=yes
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
LicenseFile={#Out}\BodyScan\LICENSE.txt
SetupIconFile={#Work}\bodyscan.ico
UninstallDisplayIcon={app}\bodyscan-window.exe
OutputDir={#Out}
OutputBaseFilename=BodyScan-{#Version}-setup

[InstallDelete]
; An older release's modules must not be found beside the new ones. Records lie elsewhere.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#Out}\BodyScan\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\BodyScan"; Filename: "{app}\bodyscan-window.exe"
