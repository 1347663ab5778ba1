(** Small affine maps whose weights are written out, and how to compute with them. *)

From Coq Require Import Reals List Lra.
From Lemmaformer Require Import Model Blocks.
From Lemmaformer Require Export Networks.
Import ListNotations.
Open Scope R_scope.

Lemma hinge_on z : 0 <= z -> hinge z = z.
Proof. apply Rmax_left. Qed.

Lemma hinge_off z : z <= 0 -> hinge z = 0.
Proof. apply Rmax_right. Qed.

Lemma hinge_cases z : (0 <= z /\ hinge z = z) \/ (z <= 0 /\ hinge z = 0).
Proof. unfold hinge, Rmax. destruct Rle_dec; lra. Qed.

(** Name each hinge of the goal, and record its two cases, so that [lra] can reason about it. *)
Ltac name_hinges :=
  repeat match goal with
  | |- context [hinge ?z] => generalize (hinge_cases z); generalize (hinge z); intro
  end.

Lemma relu_hinge x i : relu x i = hinge (x i).
Proof. reflexivity. Qed.

(** Run a network of known sizes, and leave the arithmetic of real numbers undone. *)
Ltac run_network :=
  cbv -[Rplus Rmult Rminus Rdiv Ropp Rinv Rmax Rmin Rabs IZR pow Rle Rlt hinge];
  repeat change (Rmax ?z 0) with (hinge z).

(** Write equal hinges alike, so that [ring] sees that they are equal. *)
Ltac tidy_hinges :=
  repeat match goal with
  | |- ?u = ?v =>
    match u with context [hinge ?y] => match v with context [hinge ?z] =>
      replace y with z by lra; generalize (hinge z); intro
    end end
  end.

Lemma vector_le l c i : 0 <= c -> Forall (fun w => - c <= w <= c) l -> Rabs (vector l i) <= c.
Proof.
  intros Hc H. apply Rabs_le. unfold vector. destruct (nth_in_or_default i l 0) as [Hi| ->]; [|lra].
  exact (proj1 (Forall_forall _ _) H _ Hi).
Qed.

Lemma table_le a W b c : 0 <= c ->
  Forall (Forall (fun w => - c <= w <= c)) (b :: W) -> affine_le (table a W b) c.
Proof.
  intros Hc [Hb HW]%Forall_cons_iff. split; intros i; simpl; intros; apply vector_le; trivial.
  now apply (proj1 (Forall_nth _ W)).
Qed.

(** Bound a written-out map entry by entry. *)
Ltac bound_table :=
  apply table_le; [|repeat (apply Forall_cons || apply Forall_nil)]; try lra.

(** Two vectors agree below a known number of entries: one goal for each entry. *)
Ltac each_entry :=
  let i := fresh "i" in let Hi := fresh "Hi" in
  intros i Hi; cbn in Hi;
  repeat (solve [inversion Hi] || (destruct i as [|i]; [clear Hi | apply le_S_n in Hi])).
