; The installer for Windows. It is for one user, so it needs no administrator. archives.py defines APP, OUT and VERSION.
; Wine's 64-bit half cannot run the usual 32-bit installer. Only Debian's NSIS has the other kind.
!if /FileExists "${NSISDIR}/Stubs/zlib-amd64-unicode"
    Target amd64-unicode
!else
    Unicode true
!endif
ManifestDPIAware true
RequestExecutionLevel user
Name "GPT Studio"
OutFile "${OUT}"
InstallDir "$LOCALAPPDATA\Programs\GPT Studio"

!include LogicLib.nsh
!include MUI2.nsh
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\GPTStudio"
!define MUI_ICON "../resources/icons/gptstudio.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\gptstudio-window.exe"

!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A program that is running cannot be opened for writing. Going on would leave half a copy.
!macro RequireClosed program
    ${DoWhile} ${FileExists} "$INSTDIR\${program}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${program}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        MessageBox MB_RETRYCANCEL "Close GPT Studio, and any MCP client that has started it." /SD IDCANCEL IDRETRY +2
        Abort
    ${Loop}
!macroend

Section
    !insertmacro RequireClosed gptstudio.exe
    !insertmacro RequireClosed gptstudio-window.exe
    RMDir /r "$INSTDIR\_internal" ; An older version's libraries.
    SetOutPath "$INSTDIR"
    File /r "${APP}/*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    WriteRegStr HKCU "${LISTING}" DisplayName "GPT Studio"
    WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${LISTING}" DisplayIcon "$INSTDIR\gptstudio-window.exe"
    WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\uninstall.exe"'

    ; The app itself knows its Start menu entry and its file type.
    nsExec::ExecToLog '"$INSTDIR\gptstudio.exe" install-desktop'
    Pop $0
    ${If} $0 != 0
        Abort "GPT Studio is in $INSTDIR, but not in the Start menu. Run 'gptstudio install-desktop' there."
    ${EndIf}
SectionEnd

; Settings, history and the user's tools stay.
Section Uninstall
    !insertmacro RequireClosed gptstudio.exe
    !insertmacro RequireClosed gptstudio-window.exe
    nsExec::ExecToLog '"$INSTDIR\gptstudio.exe" install-desktop --remove'
    Pop $0
    RMDir /r "$INSTDIR\_internal"
    Delete "$INSTDIR\gptstudio.exe"
    Delete "$INSTDIR\gptstudio-window.exe"
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    DeleteRegKey HKCU "${LISTING}"
SectionEnd
